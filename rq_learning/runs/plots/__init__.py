"""Pictures of a saved policy and of a run's log."""
