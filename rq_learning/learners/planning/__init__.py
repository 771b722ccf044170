"""The parts of `PlanningClusterQ`."""
