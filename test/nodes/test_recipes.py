"""The manual's recipes work as written."""

import os

import numpy as np
import pytest
from ros2_control import installed

if not (installed() and "rq_learning" in os.environ.get("AMENT_PREFIX_PATH", "")):
    pytest.skip("they need ros2_control and a colcon build", allow_module_level=True)

from recipes import RECIPES, Workbench, follow, tracked_errors


@pytest.mark.parametrize("recipe", RECIPES)
def test_a_recipe_ends_with_an_arm_that_follows_its_target(lab, recipe):
    bench = Workbench(lab, recipe, seed=1)
    run = follow(lab, recipe)
    errors = tracked_errors(bench, resting=5, moving=6)
    assert "WARN" not in run.output, run.output
    assert np.ptp(bench.poses, axis=0).max() > 0.1
    assert np.median(errors) < 25
