"""Describing an arm: its joints, their units and their limits."""
