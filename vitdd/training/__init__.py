"""The one training loop. It imports neither polars nor DVC."""
