"""A fitted cell: train, save, load, predict, explain and evaluate."""
