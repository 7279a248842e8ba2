"""Rows that are in the table more than once, and things that were measured more than once."""

import numpy as np

from xlnn.arrays import Bools, Floats, Ints

_BY_CHANCE = 0.1
"""Where a fresh row would be the same as one of the table's this often, equal rows are not copies."""
_SAMPLE = 20_000
_FEWEST_THINGS = 30


def find_copies(x: Floats, y: Floats, is_label: Bools) -> Ints | None:
    """For each row, the first row that has all the same values. None if no row is a copy.

    `x` is (rows, columns), of which `is_label` marks the categories. Where the columns allow only a few different
    rows, as in a questionnaire or a price list, equal rows are separate cases, and new rows will equal them too.
    """
    first = first_equal(np.hstack([x, y]))
    distinct = np.flatnonzero(first == np.arange(len(x)))
    if len(distinct) == len(x):
        return None
    sample = distinct[:: 1 + len(distinct) // _SAMPLE]
    chance = len(distinct) * np.prod([_agreement(*each) for each in zip(x[sample].T, is_label, strict=True)])
    if len(np.unique(first_equal(x[sample]))) < len(sample):
        # The inputs leave the output open, so it too must agree by chance.
        chance *= np.prod([_agreement(values, False) for values in y[sample].T])
    return first if chance < _BY_CHANCE else None


def find_repeats(x: Floats, y: Floats, is_label: Bools) -> Ints | None:
    """For each row, the first with the same inputs, where the table has several outputs for most of its things.

    Such rows are a group that no column names. Things differ in at least two measures. The runs of a designed
    experiment do not, since their inputs are set to a few values, which new rows will have too.
    """
    first = first_equal(x)
    things = np.unique(first)
    if not _FEWEST_THINGS <= len(things) < len(x):
        return None
    outputs = np.bincount(first[np.unique(first_equal(np.hstack([x, y])))])[things]
    measures = sum(2 * len(np.unique(values)) > len(things) for values in x[things][:, ~is_label].T)
    return first if measures > 1 and 2 * outputs[outputs > 1].sum() > outputs.sum() else None


def without_running_numbers(x: Floats, is_label: Bools) -> tuple[Floats, Bools]:
    """A row that is entered twice gets a new one, so copies need not agree in them. Some column always stays."""
    spanning = np.flatnonzero(np.ptp(x, axis=0) == len(x) - 1)
    running = [column for column in spanning if (np.diff(np.sort(x[:, column])) == 1).all()]
    if len(running) in (0, x.shape[1]):
        return x, is_label
    return np.delete(x, running, axis=1), np.delete(is_label, running)


def first_equal(values: Floats) -> Ints:
    """For each of the (rows, columns), the first row that equals it. Gaps are equal to each other."""
    whole = np.ascontiguousarray(np.where(np.isnan(values), np.inf, values + 0.0))
    # Sorting one number for each row is much quicker than sorting rows, and leaves few rows that could be equal.
    digests = whole.view(np.uint64) @ np.random.default_rng(0).integers(2**63, size=values.shape[1], dtype=np.uint64)
    _, kinds, counts = np.unique(digests, return_inverse=True, return_counts=True)
    first, suspects = np.arange(len(values)), np.flatnonzero(counts[kinds] > 1)
    keys = whole[suspects].view(f"V{whole.itemsize * values.shape[1]}").ravel()
    _, firsts, kinds = np.unique(keys, return_index=True, return_inverse=True)
    first[suspects] = suspects[firsts[kinds]]
    return first


def _agreement(values: Floats, is_label: bool) -> float:
    """The chance that two different rows have the same value. A new row's level is always one of those there are."""
    counts = np.unique(values, return_counts=True)[1]
    chance = float(counts @ (counts - 1)) / max(1, len(values) * (len(values) - 1))
    return max(chance, 1 / len(counts)) if is_label else chance
