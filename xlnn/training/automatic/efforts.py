"""How large each family is and how long it trains, from the effort and the size of the table.

The numbers were settled by measuring some thirty real tables. Judge a change with benchmarks/accuracy.py.
"""

from typing import NamedTuple

import numpy as np

from xlnn.arrays import Ints
from xlnn.training.automatic.families.bayesian import BayesianPlan
from xlnn.training.automatic.families.evidence import RadialPlan
from xlnn.training.automatic.families.rules import RulePlan
from xlnn.training.automatic.families.stacked import StackPlan
from xlnn.training.automatic.imitate import CopyPlan


class Effort(NamedTuple):
    pieces: int
    """The most for one input."""
    all_pieces: int
    judged: int
    radial: RadialPlan
    radial_rows: int
    """With more rows, deep networks take the place of the smooth radial ones."""
    folds: int
    tied_folds: int
    """For rows with a time or a group, in every family."""
    steps: int
    epochs: int
    work: float
    """The most multiplications that one family of Adam networks may spend on forward passes."""
    every_family: bool
    """Or else just one radial family and one trained by Adam."""
    bayesian_weights: int
    repeats: int
    size: int
    """The budget of weights for the best blend."""
    copies: tuple[CopyPlan, ...]
    """The small networks that may stand in for it."""


COPIES = (
    CopyPlan((), pieces=6, rows=3_000, steps=0),
    CopyPlan((8,), pieces=6, rows=8_000, steps=600),
    CopyPlan((48, 24), pieces=14, rows=36_000, steps=3_500),
    CopyPlan((64, 48), pieces=24, rows=50_000, steps=4_500),
)


EFFORTS = {
    "quick": Effort(
        pieces=16,
        all_pieces=120,
        judged=5_000,
        radial=RadialPlan(bells=1, steps=18, sample=180, centres=250, weights=12_000),
        radial_rows=1_500,
        folds=3,
        tied_folds=3,
        steps=210,
        epochs=24,
        work=1.5e10,
        every_family=False,
        bayesian_weights=0,
        repeats=1,
        size=20_000,
        copies=(),
    ),
    "standard": Effort(
        pieces=64,
        all_pieces=400,
        judged=10_000,
        radial=RadialPlan(bells=2, steps=26, sample=480, centres=1_000, weights=55_000),
        radial_rows=10_000,
        folds=10,
        tied_folds=5,
        steps=1_500,
        epochs=80,
        work=8e10,
        every_family=True,
        bayesian_weights=300,
        repeats=1,
        size=150_000,
        copies=COPIES,
    ),
    "thorough": Effort(
        pieces=256,
        all_pieces=600,
        judged=12_000,
        radial=RadialPlan(bells=3, steps=40, sample=600, centres=1_300, weights=200_000),
        radial_rows=12_000,
        folds=10,
        tied_folds=8,
        steps=2_500,
        epochs=120,
        work=2.5e11,
        every_family=True,
        bayesian_weights=400,
        repeats=2,
        size=300_000,
        copies=COPIES,
    ),
}

CELLS = 80_000_000
"""The most that the coded training rows may have, in single precision."""
_TOO_NOISY = 0.45


def judged_count(effort: Effort, label: Ints | None) -> int:
    """Where nearly all rows have one class, more are judged, so that there are enough of the others to go by."""
    if label is None:
        return effort.judged
    others = 1 - np.bincount(label).max() / len(label)
    return int(effort.judged * np.clip(0.05 / max(others, 1e-9), 1, 4))


def piece_count(effort: Effort, rows: int, numbers: int, others: int) -> int:
    """For each of `numbers` inputs, beside `others` coded inputs. One or two inputs can afford far finer pieces."""
    room = min(effort.all_pieces, CELLS // rows - others - 2 * numbers) // max(numbers, 1)
    return int(min(effort.pieces, room, max(0.7 * rows**0.5, rows / 8 / max(numbers, 1) ** 2)))


def rough_plan(effort: Effort, rows: int, by_folds: bool) -> RadialPlan:
    """Near neighbours tell more the more rows there are. Tied rows, and classes, are solved once for each fold."""
    plan = effort.radial._replace(bells=1, shape="soft_cusp")
    if rows <= 2_000:
        return plan
    centres = plan.centres if by_folds else 3 * plan.centres
    return plan._replace(shape="cusp", steps=2 * plan.steps, neighbours=32, shears=True, centres=centres)


def rule_plan(effort: Effort, outputs: int) -> RulePlan:
    """Each rule is chosen for one class, so with many classes each must do more."""
    return RulePlan(effort.steps // 3, 0.25 * outputs**0.25)


def stack_plan(effort: Effort, rows: int, columns: int, noise: float) -> StackPlan:
    """`noise` is the least out-of-fold error so far, as a share of the target's deviation.

    The less noise there is, the more a network gains from long training and the less from weight decay.
    """
    # On a small table, many small networks average better than a few large ones, and each misses fewer rows.
    small = rows < 2_000 and columns < 300
    folds, hidden = (effort.folds, (32, 32)) if small else (max(2, effort.folds // 2), (48, 48))
    batch = int(np.clip(2 ** round(np.log2(2 * rows**0.5)), 32, 512))
    patience = float(np.clip(0.2 / max(noise, 1e-3), 0.45, 2.0))
    steps = max(effort.steps * min(1, (rows / 600) ** 0.5), effort.epochs * rows / batch) * patience
    steps = min(steps, effort.work * max(1, rows / 40_000) ** 0.5 / (folds * batch * (columns + hidden[1]) * hidden[0]))
    rate = 0.02 if rows < 2_000 and noise < 0.15 else 0.01
    decay = float(np.clip(noise, 0.03, 0.3)) * min(1, 1_500 / rows) ** 0.7
    return StackPlan(min(folds, rows), hidden, "relu", max(40, int(steps)), batch, rate, decay)


def deep_plan(effort: Effort, rows: int, columns: int) -> StackPlan:
    """Few, wide networks for a long table."""
    folds, hidden, batch = 2, (96, 96, 96), 256
    affordable = effort.work * max(1, rows / 40_000) ** 0.5 / (folds * batch * (columns + 2 * hidden[0]) * hidden[0])
    steps = max(40, int(min(effort.epochs * rows / batch, affordable)))
    return StackPlan(folds, hidden, "relu", steps, batch, rate=0.006, decay=0.05)


def bayesian_plan(effort: Effort, rows: int, columns: int, noise: float) -> BayesianPlan | None:
    """None for a noisy table, or where the weights that the effort allows would not make three neurons.

    With little noise one fold's error says less about the next, and there is more to win, so the family is dropped
    only after a larger loss.
    """
    rows = min(rows, 2 * effort.judged)
    if noise > _TOO_NOISY or 3 * (columns + 2) > 1.5 * effort.bayesian_weights:
        return None
    weights = min(effort.bayesian_weights, 0.6 * rows)
    hidden = (int(np.clip(weights // (columns + 2), 3, 24)),)
    second = round(0.45 * weights**0.5)
    first = int(weights // (columns + second + 1))
    deep = rows >= 4 * effort.bayesian_weights and first >= second
    epochs = int(np.clip(effort.work / 13 / (weights**2 * (rows + 4 * weights)), 60, 200))
    hopeless = 1 + 0.08 / max(noise, 0.03)
    return BayesianPlan(min(5, rows), (first, second) if deep else hidden, epochs, rows, hopeless)
