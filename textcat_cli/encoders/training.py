"""Fine-tuning: training a network together with a head, the layer that scores the categories.

It has two stages. The first fit trains on the documents of a run's training part. The refit goes on
from there with the validation documents. Each stage is saved, so a run's refit and its model find
the first one done. Labelling a text imports none of this.
"""

import copy
import hashlib
import json
import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, Literal

import numpy as np
import safetensors.torch
import torch
from sklearn.metrics import average_precision_score
from torch.nn import Parameter, functional

from textcat_cli.arrays import Flags, Floats, Indices
from textcat_cli.encoders.cache import with_estimate
from textcat_cli.encoders.runtime.chunks import Chunks
from textcat_cli.encoders.runtime.network import saved_head
from textcat_cli.encoders.runtime.trainable import Reading, Trainable, computing
from textcat_cli.errors import TextcatError, counted
from textcat_cli.files import make_folder, replacing
from textcat_cli.splitting import Splitter
from textcat_cli.work import Work

# `epochs: auto` shows the network about this many documents.
DOCUMENTS_SHOWN = 40_000
MOST_EPOCHS = 6
WARM_UP = 0.1  # the share of the steps over which the learning rate rises
HEAD_RATE = 1e-3  # the head's own learning rate
REFIT_EPOCHS = 2
REFIT_RATE = 0.5  # a share of the full learning rates

PATIENCE = 2  # epochs without a better held-out score before training stops
HELD_OUT_SHARE = 0.05
FEWEST_HELD_OUT, MOST_HELD_OUT = 50, 500
RARE = 20  # a category with fewer documents than this has none to hold out

# The head starts as a logistic regression, the *probe*, on this many documents and with this C.
PROBE_DOCUMENTS, REFIT_PROBE_DOCUMENTS = 2000, 200
PROBE_C = 10.0
SCALE = 16.0  # multiplies the head's outputs, so that its weights are as small as the network's
LABEL_SMOOTHING = 0.05

TOKENS_SHOWN = 512  # the most of one document in an epoch, which bounds time and memory
BATCH_TOKENS = 1024
SMALLEST_BATCH, LARGEST_BATCH = 8, 32
BATCHES_SORTED_TOGETHER = 50
TRAINING_COST = 4  # training on a token takes about this many times as long as encoding it


@dataclass(frozen=True)
class Examples:
    """Each document's chunks, and its row of a documents × categories table."""

    documents: Sequence[Chunks]
    labels: Flags

    def __len__(self) -> int:
        return len(self.documents)

    def __getitem__(self, rows: Indices) -> "Examples":
        return Examples([self.documents[row] for row in rows], self.labels[rows])

    @property
    def lengths(self) -> Indices:
        """Of each document's chunks, which are all about as long as its first."""
        return np.array([len(chunks[0]) for chunks in self.documents], np.intp)

    @property
    def tokens(self) -> int:
        return sum(len(chunk) for chunks in self.documents for chunk in chunks)

    def sampled(self, draw: np.random.Generator) -> "Examples":
        """With each long document cut down to some of its chunks, drawn at random."""

        def some_of(chunks: Chunks) -> Chunks:
            most = max(1, TOKENS_SHOWN // max(1, len(chunks[0])))
            if len(chunks) <= most:
                return chunks
            return [chunks[place] for place in draw.choice(len(chunks), most, replace=False)]

        return Examples(list(map(some_of, self.documents)), self.labels)

    def epoch(self, draw: np.random.Generator) -> list["Examples"]:
        """Batches that show each document once."""
        shown = self.sampled(draw)
        return [shown[rows] for rows in shuffled_batches(shown.lengths, draw)]


class Head(torch.nn.Module):
    """Log odds for each category. They compete if a document has exactly one (`exclusive`).

    In the loss, a label counts as much as its category's entry in `label_weights`.
    """

    def __init__(self, blank: Reading, label_weights: Floats, exclusive: bool) -> None:
        """`blank` is the network's reading of any text, which shows its widths and its device."""
        super().__init__()
        self.exclusive, self.label_weights = exclusive, blank.vectors.new_tensor(label_weights)
        categories, zeros = len(label_weights), blank.vectors.new_zeros
        self.weight = Parameter(zeros(categories, blank.vectors.shape[-1]))
        self.bias = Parameter(zeros(categories))
        self.attention = Parameter(zeros(2 * categories, blank.states.shape[-1]))

    def forward(self, reading: Reading) -> Any:
        return self._linear(reading.vectors) + token_evidence(reading, self.attention)

    def loss(self, odds: Any, labels: Flags) -> Any:
        """The mean cross-entropy of a document."""
        targets, weights = odds.new_tensor(labels), self.label_weights
        if self.exclusive:
            return functional.cross_entropy(odds, targets, weights, label_smoothing=LABEL_SMOOTHING)
        mean = functional.binary_cross_entropy_with_logits(odds, targets, pos_weight=weights)
        return mean * labels.shape[1]

    def start_from(self, vectors: Floats, labels: Flags) -> None:
        """Become a logistic regression on the untuned network's vectors.

        A random head would spend the first epoch undoing what the network knows (Kumar et al.
        2022), and rare categories would need many more to be learned at all.
        """
        inputs, targets = self.weight.new_tensor(vectors), self.weight.new_tensor(labels)
        with torch.no_grad():
            self.bias.copy_(((targets.sum(dim=0) + 0.5) / (len(targets) + 1)).logit() / SCALE)
        solver = torch.optim.LBFGS(
            [self.weight, self.bias], max_iter=60, line_search_fn="strong_wolfe"
        )

        def objective() -> Any:
            solver.zero_grad()
            penalty = (SCALE * self.weight).square().sum() / (2 * PROBE_C * len(inputs))
            loss = self.loss(self._linear(inputs), labels) + penalty
            loss.backward()
            return loss

        solver.step(objective)
        self.zero_grad()

    def take_over(self, narrower: "Head", shared: Flags) -> None:
        """Copy the weights of a head that has only the `shared` categories."""
        rows = torch.tensor(shared, device=self.weight.device)
        with torch.no_grad():
            self.weight[rows], self.bias[rows] = narrower.weight, narrower.bias
            self.attention[rows.repeat(2)] = narrower.attention

    def average_precision(self, odds: Floats, labels: Flags) -> float:
        """The score for early stopping, over all pairs of a document and a category. The loss
        would stop too soon: it rises with overconfidence while the labels still get better.
        """
        scores = torch.tensor(odds).log_softmax(dim=1).numpy() if self.exclusive else odds
        return float(average_precision_score(labels.ravel(), scores.ravel()))

    def as_arrays(self) -> tuple[Floats, Floats, Floats]:
        """The coefficients (dimensions × categories), the intercepts and the attention."""
        weight, bias, attention = (each.detach().cpu().numpy() for each in self.parameters())
        return SCALE * weight.T.copy(), SCALE * bias, attention

    def _linear(self, vectors: Any) -> Any:
        return SCALE * functional.linear(vectors, self.weight, self.bias)


def token_evidence(reading: Reading, attention: Any) -> Any:
    """What each category adds to its log odds, from the tokens that it attends to.

    A text's vector is an average, in which a topic that is named once is nearly lost. So each
    category has two rows of `attention`: one chooses tokens, and the other scores them
    (Mullenbach et al. 2018). All the choosing rows come first.
    """
    states = torch.nn.functional.layer_norm(reading.states, reading.states.shape[-1:])
    choices, values = torch.nn.functional.linear(states, attention).chunk(2, dim=2)
    shares = choices.masked_fill(~reading.mask[:, :, None], -torch.inf).softmax(dim=1)
    return (shares * values).sum(dim=1)


def pooled_odds(odds: Any, documents: Sequence[Chunks]) -> Any:
    """From a row of log odds for each chunk to one for each document, as in `Network.log_odds`."""
    counts = [len(chunks) for chunks in documents]
    return torch.stack([own.logsumexp(dim=0) - math.log(len(own)) for own in odds.split(counts)])


@dataclass
class Tuner:
    """Trains `network` in place, and a new `head`. `origin` identifies the untrained network.

    There is no dropout: on a processor, drawing its masks takes up to two fifths of the time.
    """

    network: Trainable
    origin: dict[str, Any]
    exclusive: bool
    learning_rate: float
    seed: int
    work: Work
    head: Head = field(init=False)

    def learn(
        self,
        examples: Examples,
        first: int,
        epochs: int | Literal["auto"],
        balanced: bool,
        splitter: Splitter,
    ) -> None:
        """Fit to the `first` examples, then refit with the others, if there are any."""
        # The word embeddings are half of a small model's weights, and each batch uses few of
        # them. Leaving them alone saves time, and keeps unseen words in step with seen ones.
        self.network.body.get_input_embeddings().requires_grad_(False)
        if epochs == "auto":
            epochs = int(np.clip(round(DOCUMENTS_SHOWN / first), 1, MOST_EPOCHS))
        labels = examples.labels[:first]
        label_weights = balancing_weights(labels) if balanced else np.ones(labels.shape[1])
        held_out = _held_out(labels, epochs, splitter, self.seed)
        training = splitter.fold(np.arange(first), held_out).training
        stage = [first, epochs, training.tolist(), held_out.tolist()]
        # The first fit leaves out categories that only later examples have. So it equals the fit
        # that the run made for its validation scores, and the saved weights serve again.
        late = np.asarray(examples.labels.any(axis=0) & ~labels.any(axis=0))
        early = Examples(examples.documents[:first], labels[:, ~late])
        with computing(self.work.cores), _quickest_attention(self.network):
            self.head = Head(self.network([[]]), label_weights[~late], self.exclusive)
            self._once(stage, early, lambda: self._fit(early[training], early[held_out], epochs))
            if first < len(examples):
                earlier = self.head
                self.head = Head(self.network([[]]), label_weights, self.exclusive)
                self._once(
                    stage, examples, lambda: self._refit(examples, training, epochs, earlier, late)
                )

    def _once(self, stage: list[Any], examples: Examples, train: Callable[[], None]) -> None:
        """Call `train`, unless the weights that it would give are saved in the work's folder."""
        if not self.work.folder:
            return train()
        start = [self.origin, self.head.label_weights.tolist()]
        settings = [start, self.exclusive, self.learning_rate, self.seed, *stage]
        key = hashlib.sha256(json.dumps([settings, examples.documents]).encode())
        key.update(examples.labels.tobytes())
        path = self.work.folder / "fine-tuned" / f"{key.hexdigest()[:32]}.safetensors"
        with suppress(FileNotFoundError, safetensors.SafetensorError):  # if damaged, train again
            return self._set_weights(safetensors.torch.load(path.read_bytes()))
        train()
        make_folder(path.parent)
        weights = {name: weight.detach().cpu() for name, weight in self._weights().items()}
        with replacing(path) as partial:
            partial.write_bytes(safetensors.torch.save(weights))

    def _fit(self, training: Examples, held_out: Examples, epochs: int) -> None:
        """If held-out documents stop gaining for `PATIENCE` epochs, go back to the best epoch."""
        draw = np.random.default_rng(self.seed)
        self._start_head(
            training[_probe_rows(training.labels, PROBE_DOCUMENTS, draw)].sampled(draw)
        )
        plan = [training.epoch(draw) for _ in range(epochs)]
        scores: list[float] = []
        for _ in self._epochs(plan, 1.0):
            if not held_out:
                continue
            odds = self.network.log_odds(held_out.documents, saved_head(*self.head.as_arrays()))
            scores.append(self.head.average_precision(odds, held_out.labels))
            if scores[-1] == max(scores):
                best, since = copy.deepcopy(self._weights()), 0
            elif (since := since + 1) == PATIENCE:
                self._set_weights(best)
                return

    def _refit(
        self, examples: Examples, known: Indices, epochs: int, earlier: Head, late: Flags
    ) -> None:
        """Train on the new rows, mixed with as many `known` ones so that nothing is forgotten.

        That costs a fraction of training on all of them from the start. The `late` categories,
        which the `earlier` head lacks, start from the probe.
        """
        draw = np.random.default_rng(self.seed)
        new = np.setdiff1d(np.arange(len(examples)), known)
        mixed = examples[np.concatenate([new, draw.permutation(known)[: len(new)]])]
        plan = [mixed.epoch(draw) for _ in range(min(epochs, REFIT_EPOCHS))]
        probe = _probe_rows(examples.labels[:, late], REFIT_PROBE_DOCUMENTS, draw)
        self._start_head(examples[probe].sampled(draw))
        self.head.take_over(earlier, ~late)
        for _ in self._epochs(plan, REFIT_RATE):
            pass

    def _start_head(self, probe: Examples) -> None:
        """Fit the head alone. The time that the vectors take tells how long training will."""
        self.work.progress("Preparing to fine-tune", None)
        began = time.perf_counter()
        vectors = self.network.embed(probe.documents)
        seconds = time.perf_counter() - began
        self._seconds_per_token = TRAINING_COST * seconds / max(1, probe.tokens)
        self.head.start_from(vectors, probe.labels)

    def _epochs(self, plan: list[list[Examples]], rate: float) -> Iterator[None]:
        """Train on each epoch's batches, pausing after it. `rate` is a share of the full rates."""
        steps, done = sum(map(len, plan)), 0
        tokens = max(1, sum(batch.tokens for batches in plan for batch in batches))
        stage = f"Fine-tuning on {counted(sum(map(len, plan[0])), 'document')}"
        stage += f" for {counted(len(plan), 'epoch')}"
        stage = with_estimate(stage, tokens * self._seconds_per_token)
        self.work.progress(stage, 0)
        body = [weight for weight in self.network.parameters() if weight.requires_grad]
        optimiser = torch.optim.AdamW(
            [
                {"params": body, "lr": rate * self.learning_rate},
                {"params": self.head.parameters(), "lr": rate * HEAD_RATE},
            ],
            fused=True,
        )
        rates = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: rate_share(step, steps))
        for batches in plan:
            for batch in batches:
                odds = self.head(self.network(list(chain.from_iterable(batch.documents))))
                self.head.loss(pooled_odds(odds, batch.documents), batch.labels).backward()
                if not torch.nn.utils.clip_grad_norm_(self._weights().values(), 1.0).isfinite():
                    raise TextcatError("fine-tuning diverged. Try a lower learning_rate.")
                optimiser.step()
                optimiser.zero_grad()
                rates.step()
                done += batch.tokens
                self.work.progress(stage, done / tokens)
            yield

    def _weights(self) -> dict[str, Any]:
        """Those that training changes, by name."""
        both = torch.nn.ModuleDict({"network": self.network, "head": self.head})
        return {name: weight for name, weight in both.named_parameters() if weight.requires_grad}

    def _set_weights(self, weights: dict[str, Any]) -> None:
        for name, weight in self._weights().items():
            weight.detach().copy_(weights[name])


@contextmanager
def _quickest_attention(network: Trainable) -> Iterator[None]:
    """In bfloat16 on a processor, plain attention trains 1.4 times as fast as torch's fused one."""
    usual = network.body.config._attn_implementation
    if network.has_bfloat16 and network.device.type == "cpu":
        network.body.set_attn_implementation("eager")
    yield
    network.body.set_attn_implementation(usual)


def balancing_weights(labels: Flags) -> Floats:
    """The square root of how many times rarer each category is than the commonest."""
    counts = labels.sum(axis=0) + 1
    return np.asarray(np.sqrt(counts.max() / counts))


def _held_out(labels: Flags, epochs: int, splitter: Splitter, seed: int) -> Indices:
    """The rows that say when to stop. There are none if they or the epochs would be too few."""
    spare = np.flatnonzero(~labels[:, labels.sum(axis=0) < RARE].any(axis=1))
    count = min(int(HELD_OUT_SHARE * len(spare)), MOST_HELD_OUT)
    if count < FEWEST_HELD_OUT or epochs <= PATIENCE:
        return spare[:0]
    return splitter.held_out(spare, count / len(spare), seed)


def _probe_rows(labels: Flags, size: int, draw: np.random.Generator) -> Indices:
    """The rows that the head starts from: a random sample, and a few of every category."""
    order = draw.permutation(len(labels))
    few = [order[column][:5] for column in labels[order].T]
    return np.unique(np.concatenate([order[:size], *few]))


def shuffled_batches(lengths: Indices, draw: np.random.Generator) -> list[Indices]:
    """One epoch: batches in random order, each of documents of like length to save padding."""
    size = int(np.clip(BATCH_TOKENS // max(1, lengths.mean()), SMALLEST_BATCH, LARGEST_BATCH))
    order, together = draw.permutation(len(lengths)), size * BATCHES_SORTED_TOGETHER
    batches: list[Indices] = []
    for rows in np.split(order, range(together, len(order), together)):
        by_length = rows[np.argsort(lengths[rows], kind="stable")]
        batches += np.array_split(by_length, -(-len(rows) // size))
    return [batches[place] for place in draw.permutation(len(batches))]


def rate_share(step: int, steps: int) -> float:
    """The share of the full learning rate: a straight rise, then a straight fall to 0."""
    rising = max(1, round(WARM_UP * steps))
    return min((step + 1) / rising, (steps - step) / (steps - rising + 1))
