"""The plan of a ROS run, without ROS: its topics, its parameters and which nodes start."""
