"""A layer of ReLU neurons that each fire for one rule, such as "more than 3 calls and no contract", grown by boosting.

A piece is nearly a step, so relu(sum of d pieces or their opposites − d + 1) is nearly 1 where all d hold, and else 0.
Each neuron is the rule that most lowers what its forerunners leave of the log loss (Dembczyński et al. 2008).
"""

from typing import NamedTuple

import numpy as np

from xlnn.arrays import Floats, Singles
from xlnn.network.layers import Layer, shortened
from xlnn.training.automatic.candidate import Candidate, Design, Part, Watch, as_target

_FOLDS = 4
_CONDITIONS = 4
_PENALTY = 1.0
_LONGEST_STEP = 4.0
"""Newton's step overshoots for a class whose probability is still near 0."""
_ROWS, _COLUMNS = 0.85, 0.35
"""The shares of the rows and the columns that each rule is chosen from."""
_PATIENCE = 40


class RulePlan(NamedTuple):
    rules: int
    """The most."""
    rate: float


def rule_network(design: Design, y: Floats, plan: RulePlan, rng: np.random.Generator, watch: Watch) -> Candidate | None:
    """The folds and the whole are grown side by side, so that one product serves them all."""
    x, uses, folds = design.x[:, design.pieces], design.positions(design.pieces), design.split(_FOLDS)
    low, width = x.min(axis=0), np.where(np.ptp(x, axis=0) > 0, np.ptp(x, axis=0), 1)
    steps, unseen = (x - low) / width, (design.judged_x[:, design.pieces] - low) / width
    y, own = y[: len(x)], (folds.of_row[: design.judged], np.arange(design.judged))
    counts = np.vstack([folds.seen, np.ones(len(x))]) * (1 if design.weight is None else design.weight)
    counts, targets = counts.astype(np.float32), y.reshape(len(y), -1).T.astype(np.float32)
    start = design.link.inverse((counts @ targets.T + 0.5) / (counts.sum(axis=1, keepdims=True) + 1))
    sums = np.repeat(start[:, :, None], len(x), axis=2)
    held_out, grown = start[own[0]].astype(float), []
    best = design.loss(as_target(held_out), y), 0, held_out
    for count in range(1, plan.rules + 1):
        p = design.link.mean(sums.mT).mT
        slope, curvature = (targets - p) * counts[:, None], p * (1 - p) * counts[:, None]
        output, drawn = count % len(targets), rng.random(len(x), np.float32) < _ROWS
        weights, bias, fires = _best_rules(steps, slope[:, output] * drawn, curvature[:, output] * drawn, rng)
        newton = np.vecdot(slope, fires[:, None]) / (np.vecdot(curvature, fires[:, None]) + _PENALTY)
        outgoing = plan.rate * newton.clip(-_LONGEST_STEP, _LONGEST_STEP)
        sums += outgoing[:, :, None] * fires[:, None]
        if design.held_in_time is not None:
            fires = np.maximum(weights @ unseen.T + bias[:, None], 0)
        held_out = held_out + fires[own][:, None] * outgoing[own[0]]
        grown.append((weights[-1], bias[-1], outgoing[-1]))
        if (loss := design.loss(as_target(held_out), y)) < best[0]:
            best = loss, count, held_out
        if count > 1.3 * best[1] + _PATIENCE or not watch.goes_on(1 / plan.rules):
            break
    _, count, held_out = best
    if not count:
        return None
    incoming, biases, outgoing = (np.array(each, float) for each in zip(*grown[:count], strict=True))
    used = incoming.any(axis=0)
    first = (incoming / width).T[used]
    network = (
        Layer(first, biases - low[used] @ first, "relu"),
        Layer(shortened(outgoing), start[-1].astype(float), "linear"),
    )
    return Candidate(f"{count:,} rules", [Part(network, uses[used])], as_target(held_out))


def _best_rules(
    steps: Singles, slope: Singles, curvature: Singles, rng: np.random.Generator
) -> tuple[Singles, Singles, Singles]:
    """For each fit, condition by condition: the neuron's weights, its bias, and its value in each row."""
    fits, columns = len(slope), steps.shape[1]
    each, weights = np.arange(fits), np.zeros((fits, columns), np.float32)
    bias, fires, gain = np.ones(fits, np.float32), np.ones_like(slope), np.zeros(fits)
    for _ in range(_CONDITIONS):
        inside = np.vstack([slope * fires, curvature * fires])
        above = inside @ steps
        pulls, masses = np.split(np.hstack([above, inside.sum(axis=1, keepdims=True) - above]), 2)
        gains = (
            pulls**2
            / (np.maximum(masses, 0) + _PENALTY)
            * np.tile((rng.random(columns) < _COLUMNS) & (weights == 0), 2)
        )
        chosen = gains.argmax(axis=1)
        helps = gains[each, chosen] > gain
        if not helps.any():
            break
        is_below, column = np.divmod(chosen, columns)
        sign, gain = (helps * (1 - 2 * is_below)).astype(np.float32), np.maximum(gain, gains[each, chosen])
        weights[each, column] += sign
        bias -= sign > 0
        fires = np.maximum(fires + sign[:, None] * steps[:, column].T - (sign > 0)[:, None], 0)
    return weights, bias, fires
