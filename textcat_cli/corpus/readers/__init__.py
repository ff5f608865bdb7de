"""A module per family of formats. Each turns a file into `Documents`."""
