"""Evaluation, the papers' experiments, benchmarks and plots."""
