"""The `rq-learning` command: arguments and printing."""
