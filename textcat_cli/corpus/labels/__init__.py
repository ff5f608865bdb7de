"""From a file's labels, in whatever shape it holds them, to the names of categories."""
