"""Which rows are for training, validation and test."""

import math

import numpy as np

from xlnn.arrays import Ints
from xlnn.data.dataset import PARTITIONS
from xlnn.problems import Problem
from xlnn.reading.column import DataColumn
from xlnn.reading.labels import counted, level_key, quoted
from xlnn.settings import Settings

_WORDS = (("t", "train", "training"), ("v", "val", "valid", "validate", "validation"), ("s", "test", "testing"))
_PARTS = {word: part for part, words in enumerate(_WORDS) for word in words}


def random_keys(n: int, seed: int) -> Ints:
    """Analytic Solver's key for each row: bits 16 to 30 of state ← 214013·state + 2531011 (mod 2³²).

    After k steps the state is aᵏ·seed + c·(1 + a + … + aᵏ⁻¹), and uint32 wraps as the modulus does.
    """
    a, c = np.uint32(214013), np.uint32(2531011)
    powers = np.cumprod(np.r_[np.uint32(1), np.full(n, a)], dtype=np.uint32)
    states = powers[1:] * np.uint32(seed) + c * np.cumsum(powers[:-1], dtype=np.uint32)
    return (states >> 16 & 0x7FFF).astype(np.intp)


def draw_parts(n: int, settings: Settings) -> Ints:
    """Each row's position in PARTITIONS."""
    training, validation = (math.floor(round(n * share / 100, 9) + 0.5) for share in settings.partition[:2])
    validation = min(validation, n - training) if settings.partition[2] else n - training
    parts = np.repeat(np.arange(len(PARTITIONS)), [training, validation, n - training - validation])
    if settings.partition_order == "random":
        parts[np.argsort(random_keys(n, settings.partition_seed), kind="stable")] = parts.copy()
    return parts


def read_parts(column: DataColumn, rows: Ints) -> Ints:
    """The position in PARTITIONS that the column gives each of the rows."""
    labels, positions = column.labels
    parts = np.array([_PARTS.get(level_key(label), -1) for label in labels], np.intp)[positions[rows]]
    if len(wrong := rows[parts < 0]):
        first = int(wrong[0])
        found = f"holds {quoted(column.cells[first])}" if labels[positions[first]] else "is empty"
        others = f" The same goes for {counted(len(wrong) - 1, 'other cell')}." * (len(wrong) > 1)
        raise Problem(
            f"In the partition column {column.name}, {column.place(first)} {found}. "
            f"Write t, v or s (or training, validation or test) in every row.{others}",
            column.at(first),
        )
    return parts
