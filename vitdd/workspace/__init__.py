"""params.yaml, dvc.yaml, and starting stages."""
