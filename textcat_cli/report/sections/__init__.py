"""The questions that every report answers, a module for each."""
