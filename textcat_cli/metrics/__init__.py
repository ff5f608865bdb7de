"""Scoring, significance, descriptive statistics and text measures."""
