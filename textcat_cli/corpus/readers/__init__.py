"""A module per family of formats. Each lists its own in `FORMATS`, and is found by that."""
