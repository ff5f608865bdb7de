"""Find out how to categorise a set of documents, then do it."""
