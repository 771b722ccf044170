"""Classical visual servos, the baselines for the learners."""
