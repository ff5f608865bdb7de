"""The two built-in corpora: NLTK's copy of Reuters, and the original Reuters-21578."""

from textcat_cli.corpus.reuters.fetching import fetch, installed, load_built_in

__all__ = ["fetch", "installed", "load_built_in"]
