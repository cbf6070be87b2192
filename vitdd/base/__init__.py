"""Errors, whole files, paths, labels and threads. Anything may import it."""
