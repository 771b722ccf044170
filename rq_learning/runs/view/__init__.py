"""What a learner knows and does, as shapes. rviz, `plot` and the film all draw these."""
