"""The last layer of a fine-tuned network: where it starts, and the loss that trains it."""

from typing import Any

import torch
from sklearn.metrics import average_precision_score
from torch.nn import functional

from textcat_cli.arrays import Flags, Floats

# Vectors have length 1. Scaling them lets the head's weights be of the same order.
SCALE = 16.0
# The penalty of the starting head, as the C of a logistic regression on unscaled vectors.
PROBE_C = 10.0
LABEL_SMOOTHING = 0.05


class Head(torch.nn.Linear):
    """Log odds for each category. They compete if a document has exactly one (`exclusive`)."""

    def __init__(self, dimensions: int, categories: int, exclusive: bool) -> None:
        super().__init__(dimensions, categories)
        self.exclusive = exclusive

    def forward(self, vectors: Any) -> Any:
        return SCALE * functional.linear(vectors, self.weight, self.bias)

    def loss(self, vectors: Any, labels: Flags) -> Any:
        """The mean cross-entropy of a document."""
        logits, targets = self(vectors), self._tensor(labels)
        if self.exclusive:
            return functional.cross_entropy(logits, targets, label_smoothing=LABEL_SMOOTHING)
        return functional.binary_cross_entropy_with_logits(logits, targets) * labels.shape[1]

    def start_from(self, vectors: Floats, labels: Flags) -> None:
        """Become a logistic regression on the untuned network's vectors.

        A random head would spend the first epoch undoing what the network knows (Kumar et al.
        2022), and rare categories would need many more to be learned at all.
        """
        inputs, targets = self._tensor(vectors), self._tensor(labels)
        with torch.no_grad():
            self.weight.zero_()
            self.bias.copy_(((targets.sum(dim=0) + 0.5) / (len(targets) + 1)).logit() / SCALE)
        solver = torch.optim.LBFGS(self.parameters(), max_iter=60, line_search_fn="strong_wolfe")

        def objective() -> Any:
            solver.zero_grad()
            penalty = (SCALE * self.weight).square().sum() / (2 * PROBE_C * len(inputs))
            loss = self.loss(inputs, labels) + penalty
            loss.backward()
            return loss

        solver.step(objective)
        self.zero_grad()

    def average_precision(self, vectors: Floats, labels: Flags) -> float:
        """Over all pairs of a document and a category. The loss would stop training too soon:
        it rises with overconfidence, while the labels are still getting better.
        """
        with torch.no_grad():
            logits = self(self._tensor(vectors))
        scores = logits.log_softmax(dim=1) if self.exclusive else logits
        return float(average_precision_score(labels.ravel(), scores.cpu().numpy().ravel()))

    def as_arrays(self) -> tuple[Floats, Floats]:
        """The coefficients (dimensions × categories) and intercepts of the log odds."""
        weight, bias = (SCALE * each.detach().cpu().numpy() for each in (self.weight, self.bias))
        return weight.T.copy(), bias

    def reset_parameters(self) -> None:
        """`start_from` sets them, so no random number need be drawn."""

    def _tensor(self, array: Floats | Flags) -> Any:
        return torch.tensor(array, dtype=torch.float32, device=self.weight.device)
