"""From a frame to the target's points, and from those to features."""
