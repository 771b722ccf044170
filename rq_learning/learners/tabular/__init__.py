"""Q-learning on a table: the papers' baseline."""
