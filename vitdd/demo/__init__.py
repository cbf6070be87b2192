"""Drawing the synthetic data."""
