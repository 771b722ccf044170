import importlib.util

import pytest

HAS_ROS = importlib.util.find_spec("rclpy") is not None
collect_ignore_glob = [] if HAS_ROS else ["test_*.py"]


@pytest.fixture
def lab(tmp_path):
    from harness import Lab

    with Lab(tmp_path) as opened:
        yield opened
