"""Values and actions over regions. A learner knows nothing of the robot or the task."""
