"""Labelled documents: readers, the Reuters collections, splits and downloads."""
