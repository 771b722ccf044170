"""The simulated world, alike for the env and the simulator node."""
