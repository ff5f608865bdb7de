"""Grouping documents without their labels."""
