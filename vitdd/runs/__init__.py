"""Joining stores, models and the loop: a file for each kind of run."""
