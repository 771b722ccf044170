"""Whether the arm may move, how fast, and whether its sensors can be believed."""
