"""The tracking task and its control loop, without ROS."""
