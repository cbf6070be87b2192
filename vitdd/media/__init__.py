"""Images and video, and their fingerprints."""
