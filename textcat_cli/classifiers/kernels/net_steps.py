"""The steps that train a net.

Every layer's width is padded to whole lanes, with units that stay silent.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy import sparse

from textcat_cli.arrays import LANES, Floats, Indices, Vectors
from textcat_cli.classifiers.base import tables_in
from textcat_cli.lanes import compiled, load, spread, store, zeros
from textcat_cli.products import multiply

_Three = tuple[Floats, ...]


class LearningNet:
    """A net's `layers` while it learns from batches of `size`, by Adam. Biases are the last row."""

    def __init__(self, layers: Sequence[Floats], size: int, competing: bool) -> None:
        self._shapes, self._competing = [layer.shape for layer in layers], competing
        widths = [units + -units % LANES for _, units in self._shapes]
        shapes = [(rows + 1, units) for rows, units in pairwise([len(layers[0]) - 1, *widths])]
        total = sum(rows * units for rows, units in shapes)
        self._flat = tuple(zeros(4, total))
        self._layers, self._gradients = (tables_in(flat, shapes) for flat in self._flat[:2])
        for padded, layer in zip(self._layers, layers, strict=True):
            padded[_places(layer.shape)] = layer
        self._activities = tuple(zeros(size, width) for width in widths)
        self._errors = tuple(zeros(size, width) for width in widths)

    @property
    def layers(self) -> list[Floats]:
        return self._unpadded(self._layers)

    @property
    def gradients(self) -> list[Floats]:
        return self._unpadded(self._gradients)

    def _unpadded(self, tables: _Three) -> list[Floats]:
        return [table[_places(shape)] for table, shape in zip(tables, self._shapes, strict=True)]

    def descend(self, vectors: Vectors, targets: Floats, batches: Indices, rates: Floats) -> None:
        """A step for each row of `batches`. It leaves the `gradients` of the last's summed loss."""
        tables = self._layers, self._gradients, self._activities, self._errors
        floor = 1e-7 * batches.shape[1]
        if not sparse.issparse(vectors):
            adam = self._flat, rates, floor
            _dense_steps(vectors, targets, batches, *tables, self._competing, *adam)
            return
        for batch, rate in zip(batches, rates, strict=True):
            inputs = vectors[batch]
            self._activities[0][:] = inputs @ self._layers[0][:-1]
            _above_the_inputs(*tables, targets[batch], self._competing)
            self._gradients[0][:-1] = inputs.T @ self._errors[0]
            _adam(*self._flat, rate, floor)


def _places(shape: tuple[int, ...]) -> tuple[list[int], slice]:
    """Where a layer of that shape lies in its padded table."""
    return [*range(shape[0] - 1), -1], slice(shape[1])


@compiled
def _dense_steps(
    vectors: Floats,
    targets: Floats,
    batches: Indices,
    layers: _Three,
    gradients: _Three,
    activities: _Three,
    errors: _Three,
    competing: bool,
    flat: tuple[Floats, Floats, Floats, Floats],
    rates: Floats,
    floor: float,
) -> None:
    inputs, wanted = vectors[: batches.shape[1]].copy(), targets[: batches.shape[1]].copy()
    for step in range(len(batches)):
        _take_rows(vectors, batches[step], inputs)
        _take_rows(targets, batches[step], wanted)
        multiply(inputs, layers[0], activities[0])
        _above_the_inputs(layers, gradients, activities, errors, wanted, competing)
        multiply(inputs.T, errors[0], gradients[0])
        _adam(*flat, rates[step], floor)


@compiled
def _take_rows(table: Floats, rows: Indices, taken: Floats) -> None:
    for place in range(len(rows)):
        row = np.uint64(rows[place])
        for column in range(np.uint64(table.shape[1])):
            taken[place, column] = table[row, column]


@compiled
def _above_the_inputs(
    layers: _Three,
    gradients: _Three,
    activities: _Three,
    errors: _Three,
    targets: Floats,
    competing: bool,
) -> None:
    """All of a step but the two products with the inputs."""
    for depth in range(2):
        _rectify(activities[depth], layers[depth][-1])
        multiply(activities[depth], layers[depth + 1], activities[depth + 1])
    _compare(activities[2], layers[2][-1], targets, competing, errors[2])
    for depth in range(2, 0, -1):
        multiply(activities[depth - 1].T, errors[depth], gradients[depth])
        multiply(errors[depth], layers[depth][:-1].T.copy(), errors[depth - 1])
        _silence(errors[depth - 1], activities[depth - 1])
    for depth in range(3):
        _add_rows(errors[depth], gradients[depth][-1])


@compiled
def _rectify(activity: Floats, biases: Floats) -> None:
    """activity = max(activity + biases, 0)."""
    for row in range(len(activity)):
        for unit in range(len(biases)):
            total = activity[row, unit] + biases[unit]
            activity[row, unit] = total if total > 0 else np.float32(0)


@compiled
def _compare(
    outputs: Floats, biases: Floats, targets: Floats, competing: bool, error: Floats
) -> None:
    """error = the softmax or the sigmoids of (outputs + biases), less the targets."""
    one, units = np.float32(1), targets.shape[1]
    for row in range(len(outputs)):
        largest, total = np.float32(-np.inf), np.float32(0)
        for unit in range(units):
            outputs[row, unit] += biases[unit]
            largest = max(largest, outputs[row, unit])
        for unit in range(units):
            output = outputs[row, unit]
            error[row, unit] = np.exp(output - largest if competing else -output)
            total += error[row, unit]
        for unit in range(units):
            chance = error[row, unit] / total if competing else one / (one + error[row, unit])
            # Raised to a floor, since errors that small would only be slow denormal numbers.
            error[row, unit] = max(chance, np.float32(1e-12)) - targets[row, unit]


@compiled
def _silence(error: Floats, activity: Floats) -> None:
    """No error flows back through a unit that was not active."""
    for row in range(len(error)):
        for unit in range(error.shape[1]):
            error[row, unit] *= np.float32(activity[row, unit] > 0)


@compiled
def _add_rows(table: Floats, sums: Floats) -> None:
    blocks = len(sums) // LANES
    for block in range(blocks):
        total = spread(0)
        for row in range(len(table)):
            total = total + load(table, row * blocks + block)
        store(sums, block, total)


@compiled
def _adam(
    parameters: Floats, gradient: Floats, mean: Floats, square: Floats, rate: float, floor: float
) -> None:
    """One step of Adam, with its constant factors folded into `rate`."""
    for at in range(len(parameters)):
        # The tiny addend keeps idle weights' averages from decaying into slow denormal numbers.
        slope = gradient[at] + np.float32(1e-12)
        mean[at] = mean[at] * np.float32(0.9) + slope
        square[at] = square[at] * np.float32(0.99) + slope * slope
        parameters[at] -= mean[at] / (np.sqrt(square[at]) + np.float32(floor)) * np.float32(rate)
