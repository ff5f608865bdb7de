"""Each category's share of some documents, corrected for the model's errors, with an interval.

With no labels, the correction assumes that only the mix of categories has changed since training
(label shift). With labels on a random sample it assumes nothing of the model.
"""

from collections.abc import Callable
from dataclasses import astuple, dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import entr, expit

from textcat_cli.arrays import Flags, Floats, Indices
from textcat_cli.confidence.calibration import EXTREME, log_odds
from textcat_cli.metrics.scoring import ratio

Z = 1.959964  # for 95%
# A model keeps at most so many held-out documents, and so many probabilities in all.
MOST_DOCUMENTS, MOST_PROBABILITIES = 10_000, 2_000_000
EM_STEPS = 60
# Each category gets this many imagined held-out documents, like those that the model gives it.
IMAGINED = 5
# No category is taken to be rarer than this part of its held-out share, when documents are weighed.
FLOOR = 0.05
# The prior deviation of a correction, as a multiple of p(1 − p), where p is the uncorrected share.
PRIOR_DEVIATION = 2
# What may be added to the held-out documents' log-odds of their true categories. See `_boost`.
BOOSTS = np.array([0, 0.25, 0.5, 1, 1.5, 2, 3])


@dataclass(frozen=True, eq=False)
class Sample:
    """Held-out documents without their texts. `groups` numbers the related ones.

    `odds` are their calibrated log-odds in tenths. Like `truth`, they are documents × categories.
    """

    odds: NDArray[np.int8]
    truth: Flags
    groups: Indices

    @classmethod
    def of(cls, probabilities: Floats, truth: Flags, groups: Indices) -> Self:
        """The documents must come in random order, since only the first may be kept."""
        kept = slice(min(MOST_DOCUMENTS, MOST_PROBABILITIES // truth.shape[1]))
        odds = (10 * log_odds(probabilities[kept])).round().astype(np.int8)
        return cls(odds, truth[kept], np.unique(groups[kept], return_inverse=True)[1])


@dataclass(frozen=True)
class _Sums:
    """A record of sums over some documents. Adding two gives those of both lots."""

    def __add__(self, other: Self) -> Self:
        return type(self)(*(getattr(self, f.name) + getattr(other, f.name) for f in fields(self)))


@dataclass(frozen=True)
class Estimate(_Sums):
    """Each category's total among documents of so much `weight`. Those of parts can be added.

    `squares` is the sum of the squared weights. `best` is the total to report, and the interval is
    around the `unbiased` one. `variance` is from sampling the documents. `deviation` is from the
    held-out ones, which all parts share, so it adds up without being squared.
    """

    weight: float = 0
    squares: float = 0
    best: Any = 0
    unbiased: Any = 0
    variance: Any = 0
    deviation: Any = 0

    def resized(self, categories: int) -> "Estimate":
        """With only the first so many categories, or with further ones whose totals are 0."""
        totals = (np.broadcast_to(one, self.best.shape) for one in astuple(self)[2:])
        resized = (np.pad(one, (0, categories))[:categories] for one in totals)
        return Estimate(self.weight, self.squares, *resized)

    def pooled(self, add: Callable[[Floats], Floats]) -> "Estimate":
        """For sums of categories, which `add` makes. Their errors are taken to be independent."""
        best, unbiased, variance, deviation = np.broadcast_arrays(*astuple(self)[2:])
        sums = add(best), add(unbiased), add(variance), np.sqrt(add(deviation**2))
        return Estimate(self.weight, self.squares, *sums)

    def shares(self, exclusive: bool) -> tuple[Floats, Floats, Floats]:
        """The shares, and the low and high ends of their 95% intervals.

        Those are Wilson's, so that a share of 0 has one too. Variance beyond a binomial's is added.
        """
        best, share = (_feasible(t / self.weight, exclusive) for t in (self.best, self.unbiased))
        variance = (self.variance + self.deviation**2) / self.weight**2
        per_document, binomial = self.squares / self.weight**2, share * (1 - share)
        further, k = (variance - binomial * per_document).clip(0), Z**2 * per_document
        middle = share + k / 2
        half = np.sqrt(k * binomial + k**2 / 4 + (1 + k) * Z**2 * further)
        low, high = (((middle + sign * half) / (1 + k)).clip(0, 1) for sign in (-1, 1))
        return best, np.minimum(low, best), np.maximum(high, best)


def _feasible(shares: Floats, exclusive: bool) -> Floats:
    clipped = shares.clip(0, 1)
    return clipped * ratio(shares.sum(), clipped.sum()).clip(0, 1) if exclusive else clipped


class Corrector:
    """Corrects for the errors that a model made on its `sample`.

    Inside, arrays are choices × documents × options. With one label there is one choice, among the
    categories. With several, each category is a choice between no and yes.
    """

    def __init__(self, sample: Sample, exclusive: bool) -> None:
        self.exclusive = exclusive
        self._truth = self._choices(sample.truth.astype(float))
        self._held_out = self._choices(expit(sample.odds / 10))
        self._prior = self._held_out.mean(axis=1, keepdims=True)
        members = self._truth + IMAGINED * ratio(self._held_out, self._prior) / len(sample.truth)
        self._sizes = members.sum(axis=1, keepdims=True)
        self._mean_by_option = (members / self._sizes).mT
        rows = np.arange(len(sample.groups))
        self._sum_by_group = sparse.csr_array((np.ones(len(rows)), (sample.groups, rows)))
        self._entropies = [self._mean_by_option @ _entropy(self._boosted(by)) for by in BOOSTS]

    def _choices(self, table: Floats) -> Floats:
        return table[None] if self.exclusive else np.stack([1 - table.T, table.T], axis=-1)

    def _by_category(self, values: Floats) -> Floats:
        return values[0] if self.exclusive else values[..., 1].T

    def _mix(self, chances: Floats, weights: Floats) -> Floats:
        """The likeliest shares, by the EM algorithm of Saerens, Latinne and Decaestecker (2002)."""
        mix, documents = self._prior, weights / weights.mean()
        for _ in range(EM_STEPS):
            change = mix / self._prior
            expected = change * ((documents / (chances @ change.mT).mT) @ chances)
            mix = _summing_to_1(expected + self._prior)  # as if one more document were as before
        return np.asarray((1 - FLOOR) * mix + FLOOR * self._prior)

    def _boosted(self, by: float) -> Floats:
        return _summing_to_1(self._held_out * np.exp(by * self._truth))

    def _boost(self, chances: Floats, weights: Floats, mix: Floats) -> float:
        """How much better the model does on these documents than it did on the held-out ones.

        It has since learned from more, perhaps from their relatives, and to correct for the old
        errors would overshoot. The sign is that it is surer: by more than a standard error, here.
        """
        entropies = _entropy(chances).sum(axis=(0, 2))
        inverse_sizes = (weights**2).sum() / weights.sum() ** 2 + 1 / len(self._truth[0])
        found = np.average(entropies, weights=weights) + np.sqrt(entropies.var() * inverse_sizes)
        expected = np.array([(mix @ by_option).sum() for by_option in self._entropies])
        return float(np.interp(-found, np.maximum.accumulate(-expected), BOOSTS))

    def reweighted(self, probabilities: Floats) -> tuple[Floats, Floats]:
        """These probabilities under their own mix, and weights that give the sample that mix."""
        chances = self._choices(probabilities.clip(EXTREME, 1 - EXTREME))
        change = self._mix(chances, np.ones(len(probabilities))) / self._prior
        weights = 1 + (self._truth @ (change - 1).mT).sum(axis=(0, 2))
        return self._by_category(_summing_to_1(chances * change)), weights.clip(FLOOR)

    def estimate(self, probabilities: Floats, weights: Floats) -> Estimate:
        """Solve for the shares under which the mean probabilities are as in the sample.

        That is the probabilistic adjusted count, which needs no perfect calibration. It is most
        precise with probabilities that suit the new mix, so EM's estimate adapts them first.
        """
        chances, total = self._choices(probabilities.clip(EXTREME, 1 - EXTREME)), weights.sum()
        mix = self._mix(chances, weights)

        def votes_given(held_out: Floats) -> tuple[Floats, Floats]:
            """Within a true option, the mean of the held-out votes is 1 for it and 0 for others."""
            held_out, new = (_summing_to_1(x * mix / self._prior) for x in (held_out, chances))
            undo = np.linalg.pinv(self._mean_by_option @ held_out)
            return self._by_category(new @ undo), held_out @ undo

        votes, held_votes = votes_given(self._held_out)
        # The boost is only a guess, so it narrows no interval.
        boost = self._boost(chances, weights, mix)
        boosted = votes_given(self._boosted(boost))[0] if boost else votes
        unbiased, plain = weights @ boosted / total, weights @ probabilities / total
        variance, noise_of_plain = (
            weights**2 @ (values - weights @ values / total) ** 2 / total**2
            for values in (votes, probabilities)
        )
        shared = self._held_out_variance(held_votes, mix)
        # Where the correction is mostly noise, as for a category that the model hardly knows, the
        # uncorrected share is the better guess.
        prior = (PRIOR_DEVIATION * plain * (1 - plain)) ** 2
        trust = ratio(prior, prior + shared + (variance - noise_of_plain).clip(0))
        best = plain + trust * (unbiased - plain)
        if self.exclusive:
            best = _summing_to_1(best.clip(0))
        totals = best * total, unbiased * total, variance * total**2, np.sqrt(shared) * total
        return Estimate(total, (weights**2).sum(), *totals)

    def _held_out_variance(self, votes: Floats, mix: Floats) -> Floats:
        """What the luck of the held-out documents adds to each share, by the delta method."""
        means = self._mean_by_option @ votes
        variance = mix**2 / self._sizes @ (self._mean_by_option @ votes**2 - means**2)
        # Where the model cannot tell two options apart at all, no votes have the right means.
        variance += (means.diagonal(axis1=1, axis2=2)[:, None] - 1) ** 2
        errors = self._by_category((votes - self._truth) * (self._truth @ (mix / self._sizes).mT))
        together = ((self._sum_by_group @ errors) ** 2).sum(axis=0) - (errors**2).sum(axis=0)
        return np.asarray(self._by_category(variance)[0].clip(0) + together.clip(0))


def _entropy(chances: Floats) -> Floats:
    return np.asarray(entr(chances).sum(axis=-1, keepdims=True))


def _summing_to_1(values: Floats) -> Floats:
    return np.asarray(values / values.sum(axis=-1, keepdims=True))


@dataclass(frozen=True)
class Moments(_Sums):
    """Sums over some documents of their labels (row 0) and probabilities (row 1), by category.

    With weights w, they are Σ w x, Σ w² x and, for each two rows, Σ w² x x′. They can be added.
    """

    documents: int = 0
    weight: float = 0
    squares: float = 0
    first: Any = 0
    second: Any = 0
    products: Any = 0

    @classmethod
    def of(cls, labels: Floats, probabilities: Floats, weights: Floats) -> Self:
        both = np.stack([labels, probabilities])
        products = np.einsum("d,adc,bdc->abc", weights**2, both, both)
        sums = weights @ both, weights**2 @ both, products
        return cls(len(weights), weights.sum(), (weights**2).sum(), *sums)

    @property
    def means(self) -> Floats:
        return np.asarray(self.first / self.weight)

    @property
    def covariance(self) -> Floats:
        """Of the two `means`: 2 × 2 × categories."""
        means = self.means
        mixed = means[:, None] * (self.second - means * self.squares / 2)
        return np.asarray((self.products - mixed - mixed.swapaxes(0, 1)) / self.weight**2)

    @property
    def size(self) -> float:
        """Kish's effective number of documents."""
        return self.weight**2 / self.squares

    def counted(self) -> Estimate:
        """The labels as they are."""
        if not self.weight:
            return Estimate()
        variance = self.covariance[0, 0] * self.weight**2
        return Estimate(self.weight, self.squares, self.first[0], self.first[0], variance)


def prediction_powered(labelled: Moments, rest: Moments, categories: int | None = None) -> Estimate:
    """The labels' mean, moved by how the probabilities of the `rest` differ from the sample's.

    This is PPI++ (Angelopoulos, Duchi and Zrnic, 2023). `power` is their λ, which is tuned on the
    first so many `categories`, or on all.
    """
    both, own = labelled + rest, labelled.covariance
    spread = both.covariance[1, 1, :categories].sum() * both.size**2 / max(both.size - 1, 1)
    power = ratio(own[0, 1].sum() * labelled.size, (1 + labelled.size / rest.size) * spread)
    power = power.clip(0, 1)
    total = (labelled.means[0] + power * (rest.means[1] - labelled.means[1])) * both.weight
    variance = own[0, 0] - 2 * power * own[0, 1] + power**2 * (own + rest.covariance)[1, 1]
    # A sample that shows no error may have missed some, so one is imagined.
    variance = (variance + 1 / labelled.size**2) * both.weight**2
    return Estimate(both.weight, both.squares, total, total, variance)


def looks_random(labelled: Moments, rest: Moments) -> bool:
    """Whether the mean probabilities of the `labelled` are within 4.5 standard errors of all's.

    They are compared by Anscombe's square roots, since a rare category's are far from normal.
    """
    both = labelled + rest
    variance = both.covariance[1, 1].clip(0) * max(both.size / labelled.size - 1, 0)
    own, usual = (one.means[1] + 3 / 8 / labelled.size for one in (labelled, both))
    return bool((2 * abs(np.sqrt(own * usual) - usual) <= 4.5 * np.sqrt(variance) + 1e-6).all())
