"""Classifiers, as scikit-learn estimators that take one label or several per document."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

# Importing a classifier's module registers it.
from textcat_cli.classifiers import fine_tuned, kernel, linear, mbr, neural  # noqa: F401

if TYPE_CHECKING:
    from textcat_cli.classifiers.estimators import (
        MBR,
        SVM,
        Categoriser,
        KernelRidge,
        Logistic,
        NaiveBayes,
        NeuralNet,
    )

__all__ = ["MBR", "SVM", "Categoriser", "KernelRidge", "Logistic", "NaiveBayes", "NeuralNet"]


def __getattr__(name: str) -> Any:
    """The estimators are imported on first use, and scikit-learn with them."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.estimators"), name)


def __dir__() -> list[str]:
    return __all__
