import importlib.util
import tempfile

import pytest
from stalls import StalledMachineError

HAS_ROS = importlib.util.find_spec("rclpy") is not None
collect_ignore_glob = [] if HAS_ROS else ["test_*.py"]
ATTEMPTS = 3
TIMEOUT = 0.2  # [s] of a stall, after which the guard rightly holds the arm


@pytest.fixture
def lab():
    """Stands for the lab that each attempt gets afresh."""


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    """Repeat a test that failed on a stalled machine. Any other failure stands."""
    if "lab" not in pyfuncitem.fixturenames:
        return None
    from harness import Lab

    arguments = {name: pyfuncitem.funcargs[name] for name in pyfuncitem._fixtureinfo.argnames}
    for _ in range(ATTEMPTS):
        with Lab(tempfile.mkdtemp(dir=pyfuncitem.funcargs["tmp_path"])) as opened:
            try:
                pyfuncitem.obj(**arguments | {"lab": opened})
            except StalledMachineError as error:
                cause = str(error)
            except AssertionError:
                print(opened.outputs())
                if not opened.real_time or opened.stalls.longest() < TIMEOUT:
                    raise
                cause = f"it failed after a stall of {opened.stalls.longest():.2f} s"
            else:
                return True
    pytest.skip(f"the machine stalled in each of {ATTEMPTS} attempts; last, {cause}")
