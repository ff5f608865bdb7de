"""Scoring, significance, descriptive statistics and text measures.

The functions have the names and signatures of `pattern.metrics`. They take any iterable, return
plain Python values, and raise ValueError for input that has no answer.
"""

from textcat_cli.metrics.classification import (
    F1,
    MACRO,
    F,
    accuracy,
    confusion_matrix,
    precision,
    recall,
    sensitivity,
    specificity,
    test,
)
from textcat_cli.metrics.contingency import chi2, fisher
from textcat_cli.metrics.curves import auc, roc
from textcat_cli.metrics.moments import avg, kurtosis, mean, moment, skewness, sma, stdev, variance
from textcat_cli.metrics.neighbours import cooccurrence
from textcat_cli.metrics.normal import cdf, norm, pdf
from textcat_cli.metrics.order import boxplot, histogram, median, quantile
from textcat_cli.metrics.overlap import intertextuality
from textcat_cli.metrics.prose import FARR_JENKINS_PATERSON, FLESCH, readability, ttr
from textcat_cli.metrics.ranks import friedman
from textcat_cli.metrics.raters import agreement
from textcat_cli.metrics.resampled import corrected_t_test
from textcat_cli.metrics.samples import NORMAL, ks2
from textcat_cli.metrics.scoring import Tally, break_even
from textcat_cli.metrics.significance import compare, intervals
from textcat_cli.metrics.strings import DICE, LEVENSHTEIN, levenshtein, similarity
from textcat_cli.metrics.timing import duration, profile
from textcat_cli.metrics.words import PUNCTUATION

__all__ = [
    "DICE",
    "F1",
    "FARR_JENKINS_PATERSON",
    "FLESCH",
    "LEVENSHTEIN",
    "MACRO",
    "NORMAL",
    "PUNCTUATION",
    "F",
    "Tally",
    "accuracy",
    "agreement",
    "auc",
    "avg",
    "boxplot",
    "break_even",
    "cdf",
    "chi2",
    "compare",
    "confusion_matrix",
    "cooccurrence",
    "corrected_t_test",
    "duration",
    "fisher",
    "friedman",
    "histogram",
    "intertextuality",
    "intervals",
    "ks2",
    "kurtosis",
    "levenshtein",
    "mean",
    "median",
    "moment",
    "norm",
    "pdf",
    "precision",
    "profile",
    "quantile",
    "readability",
    "recall",
    "roc",
    "sensitivity",
    "similarity",
    "skewness",
    "sma",
    "specificity",
    "stdev",
    "test",
    "ttr",
    "variance",
]
