"""ViT-DD and the one-input classifier."""
