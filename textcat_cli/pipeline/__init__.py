"""One cell of a grid: what it is, how it is fitted, and how its scores become labels."""
