"""Following footage, and writing a trip's files."""
