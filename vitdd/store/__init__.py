"""What the stages hand on: manifests, pixels, splits, and the guard against leaks."""
