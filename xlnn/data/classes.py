"""An output of classes: a target for each class, and what the user should know of them."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from xlnn import limits
from xlnn.arrays import Floats, Ints
from xlnn.data.dataset import Dataset, Variable
from xlnn.output_kind import yes_or_no
from xlnn.problems import Problem
from xlnn.reading.cells import Holds
from xlnn.reading.column import DataColumn
from xlnn.reading.gap_codes import Codes
from xlnn.reading.labels import cell_text, counted, heading_words, listed, quoted
from xlnn.reading.table import DataTable
from xlnn.settings import Settings

_NAMES_A_CLASS = re.compile(r"\b(class|species|type|kind|category|code|label|segment|cluster|status|variety|group)\b")
_ABBREVIATION = re.compile(r"(?!YES|NO$|TRUE|FALSE)[A-Z]{2,5}")
_MOST_CODES, _MOST_UNNAMED_CODES = 20, 5
_FEW_ROWS = 10
_YES_OR_NO = frozenset(("yes", "y", "true", "1", "no", "n", "false", "0"))


def gap_words(table: DataTable, settings: Settings) -> dict[str, Codes]:
    """By output of classes: the likes of ? and N/A in it, which mark a row whose class is not known."""
    found: dict[str, Codes] = {}
    for name in filter(None, map(table.find, settings.target)):
        column = table.column(name, settings)
        if column.kind == "category" or name in map(table.find, settings.categorical):
            words = {cell_text(cell).lower() for cell in column.cells[column.typed.among(Holds.GAP_WORD, Holds.DASH)]}
            others = [level for level in column.levels[0] if level.lower() not in words]
            if "+" in others:
                words.discard("-")
            if all(map(_ABBREVIATION.fullmatch, others)):
                words.discard("na")  # as for North America
            found |= {name: tuple(sorted(words))} if words else {}
    return found


def class_targets(
    column: DataColumn, read: Variable, positions: Floats, records: Ints, settings: Settings
) -> tuple[tuple[Variable, ...], Floats]:
    """From the output as a category, and the position of each record's level, to the targets and their 1s and 0s."""
    present, labels, counts = np.unique(positions, return_inverse=True, return_counts=True)
    names = [read.levels[int(position)] for position in present]
    if len(settings.target) > 1:
        raise Problem(
            f"The output {read.name} holds classes, such as {quoted(read.levels[0])}, so it must be the only output. "
            "Give the other outputs another role, and train a second model for them.",
            column.at(0),
        )
    if settings.output_range not in ("automatic", "none"):
        raise Problem(f"The output {read.name} holds classes, which have no range. Set output_range to automatic.")
    if len(names) > limits.CLASSES:
        raise Problem(
            f"The output {read.name} has {len(names):,} classes, such as {listed(map(quoted, names[:2]))}, and the "
            f"limit is {limits.CLASSES}. Join them into fewer or, if they are amounts, write them as plain numbers "
            "and give the column the role output.",
            column.at(0),
        )
    if len(names) == 1:
        raise Problem(
            f"The output {read.name} has only one class, {quoted(names[0])}, so there is nothing to tell apart. Add "
            "rows of another class. If an empty cell stands for one, write its name there.",
            column.at(0),
        )
    if len(names) > 2 and _YES_OR_NO.issuperset(map(str.lower, names)):
        raise Problem(
            f"The output {read.name} says yes and no in several ways: {listed(map(quoted, names), 8)}. "
            "Keep one word for each, and replace the others.",
            column.at(int(records[counts[labels].argmin()])),
        )
    if len(lone := np.flatnonzero(counts[labels] == 1)) and settings.partition[0] < 100:
        found = listed(f"{quoted(names[labels[row]])} in {column.place(records[row])}" for row in lone)
        raise Problem(
            f"The output {read.name} has {'a class' if len(lone) == 1 else f'{len(lone):,} classes'} with only one "
            f"row: {found}. A class needs rows to learn from and rows to test on. Correct the cell if it is mistyped, "
            "join the class with another, or empty the cell to leave the row out.",
            column.at(int(records[lone[0]])),
        )
    return tuple(replace(read, levels=(name,)) for name in names), np.eye(len(names))[labels]


def as_yes_or_no(targets: tuple[Variable, ...], y: Floats, settings: Settings) -> tuple[Variable, ...]:
    """A lone output of 0 and 1, or of FALSE and TRUE, gets those as its levels."""
    if len(targets) > 1 or settings.output_range not in ("automatic", (0, 1)) or np.unique(y).tolist() != [0, 1]:
        return targets
    return (replace(targets[0], levels=yes_or_no(targets[0]).names),)


def class_notes(dataset: Dataset) -> list[str]:
    if dataset.classes is None or dataset.rows.label is None:
        return _code_notes(dataset.targets, dataset.y)
    name, names, notes = dataset.targets[0].name, dataset.classes.names, []
    if dataset.gives_classes:
        notes.append(f"The output {name} has {len(names)} classes: {listed(map(quoted, names), 8)}.")
    counts = np.bincount(dataset.rows.label[dataset.parts["training"]], minlength=len(names)).tolist()
    if absent := [quoted(one) for one, count in zip(names, counts, strict=True) if not count]:
        notes.append(
            f"No training row has {listed(absent)} for {name}, so the model could not learn that. "
            "Add such rows, or set partition_order to random."
        )
    if few := [
        f"{quoted(one)} ({counted(n, 'row')})" for one, n in zip(names, counts, strict=True) if 0 < n < _FEW_ROWS
    ]:
        notes.append(
            f"There are few training rows of {listed(few)}, so expect little there. Add such rows, or join classes."
        )
    return notes


def _code_notes(targets: Sequence[Variable], y: Floats) -> list[str]:
    """For amounts that are a few whole numbers, each in many rows."""
    notes = []
    for target, values in zip(targets, y.T, strict=True):
        codes = np.unique(values)
        if _NAMES_A_CLASS.search(heading_words(target.name)):
            is_short = len(codes) <= _MOST_CODES
        else:
            is_short = len(codes) == 2 or (len(codes) <= _MOST_UNNAMED_CODES and np.ptp(codes) < len(codes))
        are_codes = is_short and (codes == codes.round()).all() and 1 < len(codes) <= len(values) / 4
        if are_codes and target.kind == "number" and codes.tolist() != [0, 1]:
            notes.append(
                f"{target.name} holds only {listed((f'{code:.15g}' for code in codes), 6)}, and is predicted as an "
                "amount. If these are codes for classes, give it the role classes on NN_Setup, or name it in both "
                "target and categorical."
            )
    return notes
