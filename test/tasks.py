"""The default tracking task, for tests that need no env."""

from rq_learning.graph.parameters import GuardSettings, LearnerSettings

TASK = LearnerSettings().task(GuardSettings().scara_limits().axes)
GOAL = TASK.goal
