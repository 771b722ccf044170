"""The comparison with servos and deep learners."""
