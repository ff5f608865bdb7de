"""From texts to vectors, as scikit-learn transformers."""

from textcat_cli.features.reduction import SVD
from textcat_cli.features.terms import TermCounter
from textcat_cli.features.weights import Weighting

__all__ = ["SVD", "TermCounter", "Weighting"]
