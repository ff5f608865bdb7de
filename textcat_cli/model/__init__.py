"""A fitted model and its file."""
