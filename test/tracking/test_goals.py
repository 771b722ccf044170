"""Goals that are taught or first seen, and what the arm does without its target."""

import math

import numpy as np
import pytest
from offline_bench import Bench, SpatialBench
from tasks import TASK

from rq_learning import InputError
from rq_learning.graph.parameters import LearnerSettings
from rq_learning.sim.rig import Rig
from rq_learning.tracking.goals import RecentViews, with_known_goals

POSE_TASK = LearnerSettings(keep=["centre", "size", "angle"]).task(TASK.axes)


def views_of(*rows):
    views = RecentViews()
    for frame, row in enumerate(rows):
        views.add(np.array(row, float), frame / 30)
    return views


def test_a_mean_view_is_right_across_an_angles_wrap():
    views = views_of(*([0, 0, 0, angle] for angle in (3.1, -3.1, 3.12, -3.12)))
    assert abs(views.mean(POSE_TASK)[3]) == pytest.approx(math.pi)


def test_a_glimpse_or_an_old_view_is_no_goal():
    assert views_of([0, 0, 0, 0]).mean(POSE_TASK) is None
    assert views_of(*[[0, 0, 0, 0]] * 9, *[[math.nan] * 4] * 20).mean(POSE_TASK) is None


def test_untaught_the_centre_aims_at_the_middle_and_the_rest_stays_as_seen():
    task = views_of(*[[0.03, 0.02, -0.4, 1.0]] * 3).first_goals(POSE_TASK)
    assert list(task.goal.values()) == pytest.approx([0, 0, -0.4, 1.0])
    assert not task.taught


def test_a_taught_goal_is_kept_with_the_policy_and_beats_the_parameter(tmp_path):
    settings = LearnerSettings(policy=str(tmp_path / "arm.npz"), goal=[0.01, 0.01])
    store, task = settings.policy_store(), settings.task(TASK.axes, True)
    assert with_known_goals(task, store.start(task), settings.goal).goal == {0: 0.01, 1: 0.01}
    store.note_goals(task.aimed_at(np.array([0.04, 0]), taught=True))
    store.save().result()
    resumed = settings.policy_store().start(task)
    assert with_known_goals(task, resumed, settings.goal).goal == {0: 0.04, 1: 0}


def test_a_goal_of_the_wrong_length_is_refused():
    with pytest.raises(InputError, match="each of dPx, dPy, size"):
        LearnerSettings(keep=["centre", "size"], goal=[0, 0])


@pytest.mark.parametrize("algorithm", ["cq-plan", "servo-rls"])
def test_a_new_goal_is_reached_and_on_target_counts_from_it(algorithm):
    bench = Bench(1, Rig(motion="still", rest_time=99, noise=0.0002), algorithm=algorithm)
    assert bench.run(6) is None
    bench.tracker.set_task(bench.tracker.task.aimed_at(np.array([0.04, 0]), taught=True))
    assert not bench.tracker.on_target
    said = [bench.run(0.1) or bench.tracker.on_target for _ in range(40)]
    assert bench.fault is None
    assert bench.see() == pytest.approx([0.04, 0], abs=0.002)
    assert any(said)


def lose_the_target(bench, duration):
    """Return the poses while the target is hidden."""
    first, see = len(bench.poses), bench.see
    bench.see = lambda: see() * math.nan
    assert bench.run(duration) is None
    bench.see = see
    return np.array(bench.poses[first:])


@pytest.mark.parametrize(
    "make",
    [lambda: Bench(1, when_lost="wait"), lambda: SpatialBench(1, "five-joint")],
    ids=["asked to", "by default with more than two joints"],
)
def test_an_arm_that_waits_stands_once_the_target_is_gone(make):
    bench = make()
    assert bench.run(4) is None
    assert np.ptp(lose_the_target(bench, 3)[45:], axis=0).max() < 1e-9
    assert bench.tracker.state == "target lost"


def test_an_arm_goes_home_and_takes_up_the_next_target_there():
    bench = Bench(1, when_lost="home")
    home, place = bench.joints, bench.target.position.copy()
    assert bench.run(5) is None
    assert np.abs(bench.joints - home).max() > 0.15
    assert lose_the_target(bench, 5)[-1] == pytest.approx(home, abs=0.025)
    assert bench.tracker.state == "target lost"
    bench.target.position, bench.target.velocity = place, np.zeros(2)
    assert bench.run(2) is None
    assert bench.tracker.state == "learning"
