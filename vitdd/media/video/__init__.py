"""The one reader of footage. It owns time, orientation and damage."""
