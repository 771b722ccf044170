# Each target makes what it needs in .venv, and ignores any ROS that the shell has sourced.
PYTHON ?= python3
VENV ?= .venv
# Without bytecode, each of the tests' hundreds of processes would compile the package again.
CLEAN := env -u PYTHONPATH -u LD_LIBRARY_PATH -u AMENT_PREFIX_PATH -u RMW_IMPLEMENTATION -u ROS_DISTRO \
  -u PYTHONDONTWRITEBYTECODE
RUN := $(CLEAN) $(VENV)/bin/
PYTEST := $(CLEAN) OPENBLAS_NUM_THREADS=1 $(VENV)/bin/python -m pytest -p no:cacheprovider

.PHONY: demo test test-graph test-offline lint check config

demo: $(VENV)/.standalone
	@mkdir -p results
	@echo "Tracking a ball from scratch, for about half a minute"
	@$(RUN)rq-learning track --fast --seed 1 --picture results/demo.png

# The graph's tests mostly wait, so the others run beside them on the CPU that is left.
test: $(VENV)/.standalone $(VENV)/.test,dask
	@$(MAKE) --no-print-directory --jobs 2 --output-sync test-graph test-offline
	$(PYTEST) -m alone test/nodes

test-graph:
	$(PYTEST) -m "not alone" test/nodes --numprocesses 2 --dist worksteal

test-offline:
	nice -n 19 $(PYTEST) --ignore test/nodes --numprocesses 2 --dist worksteal

lint: $(VENV)/.standalone $(VENV)/.lint
	$(RUN)ruff check .
	$(RUN)ruff format --check .
	$(RUN)mypy
	$(RUN)lint-imports

check: lint test

config: $(VENV)/.standalone
	$(RUN)python -m rq_learning.graph.parameter_file > config/tracking.yaml

# One line that names what is missing stops make, before pip spends minutes finding out.
NEEDS := tools/prerequisites.py
refuse = $(if $(1),$(error $(1)))
require = $(call refuse,$(shell $(CLEAN) $(1) $(NEEDS) 2>/dev/null || echo "Cannot run $(1): Python 3.10 or newer is needed"))
LOG := $(VENV)/pip.log

# A stamp for each extra that is installed.
$(VENV)/.%: pyproject.toml setup.py | $(VENV)/bin/pip
	$(call require,$(VENV)/bin/python)
	@echo "Installing rq_learning[$*] into $(VENV)"
	@$(RUN)python $(NEEDS) --notice
	@$(RUN)pip install --no-input --editable ".[$*]" >$(LOG) 2>&1 || \
		{ tail -n 15 $(LOG); echo "pip failed; all that it said is in $(LOG)"; exit 1; } >&2
	@touch $@

$(VENV)/bin/pip:
	$(call require,$(PYTHON))
	@$(CLEAN) $(PYTHON) -m venv $(VENV)
