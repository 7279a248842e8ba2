"""Which rows are held out from which: the partition, and every fold within it.

Whatever holds rows out gets them here, so three rules hold everywhere. Rows with a time are judged from earlier rows
only. A group stays on one side. So do the copies of a row. Within those rules, a rare class is on every side.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from xlnn.arrays import Bools, Floats, Ints
from xlnn.data.dataset import PARTITIONS, Rows
from xlnn.problems import Problem
from xlnn.reading.column import DataColumn
from xlnn.reading.labels import counted, level_key, quoted
from xlnn.settings import Settings

NEVER = -1
"""In place of a fold's number, for a row that no fold holds out."""
_WORDS = (("t", "train", "training"), ("v", "val", "valid", "validate", "validation"), ("s", "test", "testing"))
_PARTS = {word: part for part, words in enumerate(_WORDS) for word in words}
_EARLIEST = 0.5
"""The share of the rows that folds in time only learn from."""


class Folds(NamedTuple):
    of_row: Ints
    """(rows,): the fold that holds each row out, or NEVER."""
    seen: Bools
    """(folds, rows): the rows that each fold learns from."""

    def take(self, rows: Ints | slice) -> "Folds":
        return Folds(self.of_row[rows], self.seen[:, rows])

    def pairs(self) -> Iterator[tuple[Ints, Ints]]:
        """For each fold, the rows to learn from and the rows to predict."""
        for fold, seen in enumerate(self.seen):
            yield np.flatnonzero(seen), np.flatnonzero(self.of_row == fold)

    def ahead(self, time: Floats) -> Floats:
        """For folds in time: how long after its fold's last row to learn from each row is. A row of no fold gets 0."""
        ends = np.array([time[seen].max() for seen in self.seen])
        ends = np.where(np.isfinite(ends), ends, time[np.isfinite(time)].min() - 1)
        return np.where(self.of_row == NEVER, 0, time - ends[self.of_row])


def partition(rows: Rows, order: str, settings: Settings) -> Ints:
    """Each row's position in PARTITIONS. `order` is a value of partition_order."""
    if order == "time":
        return _cut(_time_ranks(rows), settings.partition)
    parts = _drawn(rows, order, settings)
    if order == "sequential":
        return parts
    return _with_every_class(rows, parts, settings.partition, np.random.default_rng(settings.partition_seed))


def _drawn(rows: Rows, order: str, settings: Settings) -> Ints:
    if order == "group":
        keys = random_keys(rows.unit_count, settings.partition_seed)
        return _cut(np.argsort(np.argsort(keys, kind="stable"))[rows.units], settings.partition)
    if order == "automatic" and rows.group is not None:
        return draw_parts(len(rows), settings)[rows.group]
    if order == "random" or rows.copy_of is None:
        return draw_parts(len(rows), settings)
    # A copy goes where the first of its kind does, and all other rows stay where Analytic Solver has them.
    if order == "sequential":
        originals, kinds = np.unique(rows.copy_of, return_inverse=True)
        return draw_parts(len(originals), settings)[kinds]
    return draw_parts(len(rows), settings)[rows.copy_of]


def _with_every_class(rows: Rows, parts: Ints, shares: Sequence[float], rng: np.random.Generator) -> Ints:
    """A class is dealt out afresh if chance gave some part less than half its due. The rarest comes last."""
    if rows.label is None:
        return parts
    parts, due = parts.copy(), np.divide(shares, sum(shares))
    for label in np.argsort(-np.bincount(rows.label), kind="stable"):
        units, firsts = np.unique(rows.units[rows.label == label], return_index=True)
        found = np.bincount(parts[rows.label == label][firsts], minlength=len(shares))
        if (found < due * len(units) / 2).any():
            moved = np.isin(rows.units, units)
            parts[moved] = _cut(rng.permutation(len(units)), shares)[np.searchsorted(units, rows.units[moved])]
    return parts


def random_keys(n: int, seed: int) -> Ints:
    """Analytic Solver's key for each row: bits 16 to 30 of state ← 214013·state + 2531011 (mod 2³²).

    After k steps the state is aᵏ·seed + c·(1 + a + … + aᵏ⁻¹), and uint32 wraps as the modulus does.
    """
    a, c = np.uint32(214013), np.uint32(2531011)
    powers = np.cumprod(np.r_[np.uint32(1), np.full(n, a)], dtype=np.uint32)
    states = powers[1:] * np.uint32(seed) + c * np.cumsum(powers[:-1], dtype=np.uint32)
    return (states >> 16 & 0x7FFF).astype(np.intp)


def draw_parts(n: int, settings: Settings) -> Ints:
    """Each row's position in PARTITIONS, for rows that have nothing to do with each other."""
    training, validation = (math.floor(round(n * share / 100, 9) + 0.5) for share in settings.partition[:2])
    validation = min(validation, n - training) if settings.partition[2] else n - training
    parts = np.repeat(np.arange(len(PARTITIONS)), [training, validation, n - training - validation])
    if settings.partition_order != "sequential":
        parts[np.argsort(random_keys(n, settings.partition_seed), kind="stable")] = parts.copy()
    return parts


def read_parts(column: DataColumn, rows: Ints) -> Ints:
    """The position in PARTITIONS that the column gives each of the rows."""
    labels, positions = column.labels
    parts = np.array([_PARTS.get(level_key(label), -1) for label in labels], np.intp)[positions[rows]]
    if len(wrong := rows[parts < 0]):
        first = int(wrong[0])
        found = f"holds {quoted(column.cells[first])}" if labels[positions[first]] else "is empty"
        others = f" The same goes for {counted(len(wrong) - 1, 'other cell')}." if len(wrong) > 1 else ""
        raise Problem(
            f"In the partition column {column.name}, {column.place(first)} {found}. "
            f"Write t, v or s (or training, validation or test) in every row.{others}",
            column.at(first),
        )
    return parts


def fold_of_row(rows: Rows, count: int, rng: np.random.Generator | None) -> Ints:
    """Into at most `count` folds, and none where the rows cannot be parted. Without `rng`, neighbours share a fold.

    With a time, the folds are stretches of the later rows, in order.
    """
    if rows.time is not None:
        stretches = _cut(_time_ranks(rows), [_EARLIEST, *[(1 - _EARLIEST) / count] * count])
        return np.unique(stretches, return_inverse=True)[1] + NEVER
    of_row = _cut(_unit_ranks(rows, rng), [1] * count)
    if rng is not None and rows.label is not None and rows.group is None:
        of_row = _dealt(rows, count, rng)
    elif rng is not None:
        of_row = _with_every_class(rows, of_row, [1] * count, rng)
    of_row = np.unique(of_row, return_inverse=True)[1]
    return of_row if of_row.any() else of_row + NEVER


def _dealt(rows: Rows, count: int, rng: np.random.Generator) -> Ints:
    """One class after another, like cards. Copies have one class, and go together."""
    assert rows.label is not None
    labels = np.empty(rows.unit_count, np.intp)
    labels[rows.units] = rows.label
    return np.asarray(np.argsort(np.lexsort([rng.random(len(labels)), labels]))[rows.units] % count)


def learns_from(rows: Rows, of_row: Ints, fold: int | Ints) -> Bools:
    """Which rows a fold learns from: all the others or, with a time, those before it."""
    return np.asarray(of_row != fold if rows.time is None else of_row < fold)


def folds(rows: Rows, count: int, rng: np.random.Generator | None) -> Folds:
    of_row = fold_of_row(rows, count, rng)
    return Folds(of_row, learns_from(rows, of_row, np.arange(of_row.max() + 1)[:, None]))


def dealt_folds(rows: int, judged: int, count: int, label: Ints | None = None) -> Folds:
    """For independent rows that are in random order already: the first `judged` are dealt out like cards."""
    of_row = np.where(np.arange(rows) < judged, np.arange(rows) % count, NEVER)
    if label is not None:
        of_row[np.argsort(label[:judged], kind="stable")] = of_row[:judged].copy()
    return Folds(of_row, of_row != np.arange(count)[:, None])


def hold_out(rows: Rows, share: float, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """The rows to learn from, and about that share of the rows to predict."""
    shares = [1 - share, share]
    if rows.time is None:
        parts = _with_every_class(rows, _cut(_unit_ranks(rows, rng), shares), shares, rng)
    else:
        parts = _cut(_time_ranks(rows), shares)
    return np.flatnonzero(parts == 0), np.flatnonzero(parts == 1)


def bootstrap(rows: Rows, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """Rows, or whole groups, drawn with replacement, and those that were never drawn. It takes three to draw from."""
    count = rows.unit_count
    while True:
        times = np.bincount(rng.integers(count, size=count), minlength=count)
        if 1 < np.count_nonzero(times) < count:
            return np.repeat(np.arange(len(rows)), times[rows.units]), np.flatnonzero(times[rows.units] == 0)


def _time_ranks(rows: Rows) -> Ints:
    assert rows.time is not None
    return np.unique(rows.time, return_inverse=True)[1]


def _unit_ranks(rows: Rows, rng: np.random.Generator | None) -> Ints:
    return rows.units if rng is None else rng.permutation(rows.unit_count)[rows.units]


def _cut(ranks: Ints, shares: Sequence[float]) -> Ints:
    """Each row's part. Rows of one rank stay together, and the parts follow each other in the order of the ranks.

    A cut lies where it comes nearest to the shares. Every part that has a share gets a rank, for as long as they last.
    """
    sizes, wanted = np.bincount(ranks), np.flatnonzero(shares)
    middles = (np.cumsum(sizes) - sizes / 2) / len(ranks)
    ends = np.searchsorted(middles, np.cumsum(shares)[wanted[:-1]] / sum(shares))
    before = np.arange(1, len(wanted))
    spare = np.maximum.accumulate(np.clip(ends - before, 0, max(0, len(sizes) - len(wanted))))
    return wanted[np.searchsorted(before + spare, ranks, side="right")]
