"""Plug-ins of the stored runs. This file's bytes are part of their digests: never edit it."""

import os

import numpy as np
from sklearn.linear_model import LogisticRegression


def _refuse_if_forbidden():
    assert "FORBID_COMPUTING" not in os.environ, "a finished cell was computed again"


def root_idf(counts):
    _refuse_if_forbidden()
    return np.sqrt(counts.shape[0] / (1 + (counts > 0).sum(axis=0)))


def share_inside(counts, inside):
    _refuse_if_forbidden()
    return counts[inside].sum(axis=0) / (1 + counts.sum(axis=0))


def classifier(C=1.0, class_weight=None, fit_intercept=True):
    return LogisticRegression(C=C, class_weight=class_weight, fit_intercept=fit_intercept)
