"""Classifiers, as scikit-learn estimators that take one label or several per document."""

from textcat_cli.classifiers import fine_tuned  # noqa: F401 - for configs, and no estimator
from textcat_cli.classifiers.base import Categoriser
from textcat_cli.classifiers.linear import SVM, Logistic, NaiveBayes
from textcat_cli.classifiers.mbr import MBR
from textcat_cli.classifiers.neural import NeuralNet

__all__ = ["MBR", "SVM", "Categoriser", "Logistic", "NaiveBayes", "NeuralNet"]
