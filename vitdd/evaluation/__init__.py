"""Scores, temperature and saved predictions."""
