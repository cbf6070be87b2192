"""From data folders to stores."""
