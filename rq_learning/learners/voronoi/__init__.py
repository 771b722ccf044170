"""The second paper's Voronoi Q-value elements."""
