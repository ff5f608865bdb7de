"""From texts to vectors, as scikit-learn transformers."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from textcat_cli.features import term_representation  # noqa: F401 - registers `terms`
from textcat_cli.features.representation import Prepared, Representation, Vectoriser

if TYPE_CHECKING:
    from textcat_cli.features.estimators import SVD, TermCounter, Weighting

__all__ = ["SVD", "Prepared", "Representation", "TermCounter", "Vectoriser", "Weighting"]


def __getattr__(name: str) -> Any:
    """The transformers are imported on first use, and scikit-learn with them."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.estimators"), name)


def __dir__() -> list[str]:
    return __all__
