"""Many small logistic regressions at once, each drawn towards a prior.

Calibration needs one for each of up to thousands of categories, several times over. scikit-learn
would take a call for each, and can only draw coefficients towards 0.
"""

from itertools import combinations_with_replacement

import numpy as np
from scipy.special import expit

from textcat_cli.arrays import Flags, Floats, Indices

MOST_STEPS = 50
TOLERANCE = 1e-3


def fit_logistic(
    features: Floats,
    truth: Flags,
    prior: Floats,
    penalty: Floats,
    groups: Indices | None = None,
    weights: Floats | None = None,
) -> Floats:
    """Coefficients for each group of examples, by Newton's method.

    `features` is features × examples, and `prior` is groups × features. A group's coefficients w
    minimise its examples' weighted log loss + ½ Σ penalty × (w − prior)². Without `groups`, all
    examples are in one.
    """
    count, width = prior.shape

    def summed(values: Floats) -> Floats:
        values = values if weights is None else values * weights
        if groups is None:
            return np.asarray(values.sum(keepdims=True))
        return np.bincount(groups, values, count).astype(float)

    def log_odds_and_loss(coefficients: Floats) -> tuple[Floats, Floats]:
        own = coefficients.T if groups is None else coefficients.T[:, groups]
        log_odds = (own * features).sum(axis=0)
        losses = np.maximum(log_odds, 0) + np.log1p(np.exp(-abs(log_odds))) - truth * log_odds
        return log_odds, summed(losses) + (coefficients - prior) ** 2 @ penalty / 2

    coefficients = prior.astype(float)
    log_odds, loss = log_odds_and_loss(coefficients)
    for _ in range(MOST_STEPS):
        chances = expit(log_odds)
        errors, curvatures = chances - truth, chances * (1 - chances)
        gradient = np.column_stack([summed(errors * feature) for feature in features])
        gradient += penalty * (coefficients - prior)
        hessian = np.zeros((count, width, width))
        for i, j in combinations_with_replacement(range(width), 2):
            hessian[:, i, j] = hessian[:, j, i] = summed(curvatures * features[i] * features[j])
        step = np.linalg.solve(hessian + np.diag(penalty), gradient[..., None])[..., 0]
        if abs(step).max() < TOLERANCE:
            return np.asarray(coefficients - step)
        while True:  # halve each step that overshoots
            log_odds, new_loss = log_odds_and_loss(coefficients - step)
            overshot = (new_loss > loss) & (abs(step).max(axis=1) > TOLERANCE)
            if not overshot.any():
                break
            step[overshot] /= 2
        coefficients, loss = coefficients - step, new_loss
    return coefficients
