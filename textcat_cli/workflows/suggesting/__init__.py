"""Choosing the documents that are most worth labelling next."""
