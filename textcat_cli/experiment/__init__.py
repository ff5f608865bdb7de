"""Running a grid: shared stages, executors, the store, and the files of a run."""
