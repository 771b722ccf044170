"""The first paper's RQ and CQ learning."""
