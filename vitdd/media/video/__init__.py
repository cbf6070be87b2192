"""The one reader of footage. It owns time, orientation and damage, for the monitor and for ingest alike."""
