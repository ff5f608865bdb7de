"""The figures of docs/labels.md, and the clustering experiment of docs/reproduction.md."""
