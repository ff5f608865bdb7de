"""From texts to vectors, as scikit-learn transformers."""

from textcat_cli.features import term_representation  # noqa: F401 - registers `terms`
from textcat_cli.features.reduction import SVD
from textcat_cli.features.representation import Prepared, Representation, Vectoriser
from textcat_cli.features.terms import TermCounter
from textcat_cli.features.weights import Weighting

__all__ = ["SVD", "Prepared", "Representation", "TermCounter", "Vectoriser", "Weighting"]
