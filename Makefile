# Each target makes what it needs in .venv, and ignores any ROS that the shell has sourced.
PYTHON ?= python3
VENV ?= .venv
CLEAN := env -u PYTHONPATH -u LD_LIBRARY_PATH -u AMENT_PREFIX_PATH -u RMW_IMPLEMENTATION -u ROS_DISTRO
RUN := $(CLEAN) $(VENV)/bin/

.PHONY: demo test lint check config

demo: $(VENV)/.standalone
	@mkdir -p results
	$(RUN)rq-learning track --fast --seed 1 --picture results/demo.png

test: $(VENV)/.standalone $(VENV)/.test $(VENV)/.dask
	$(RUN)python -m pytest

lint: $(VENV)/.standalone $(VENV)/.lint
	$(RUN)ruff check .
	$(RUN)ruff format --check .
	$(RUN)mypy
	$(RUN)lint-imports

check: lint test

config: $(VENV)/.standalone
	$(RUN)python -m rq_learning.nodes.parameter_file > config/tracking.yaml

# A stamp for each extra that is installed.
$(VENV)/.%: pyproject.toml setup.py | $(VENV)/bin/pip
	@echo "Installing rq_learning[$*] into $(VENV)"
	@$(RUN)pip install --quiet --editable ".[$*]"
	@touch $@

$(VENV)/bin/pip:
	$(CLEAN) $(PYTHON) -m venv $(VENV)
