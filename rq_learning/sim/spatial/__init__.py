"""Any serial arm with a camera, and a marker that moves in space."""
