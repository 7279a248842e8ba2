"""A small model, and cells as people really have them, to compare every reader of a row with xlnn's own."""

from dataclasses import replace

import numpy as np

from xlnn.data.coding import Coding, Feature, Input, Target
from xlnn.data.dataset import UNKNOWN
from xlnn.data.new_rows import read_cells
from xlnn.model import Member, Model
from xlnn.network.layers import Layer
from xlnn.report.render.blocks import Error

LONG = "long " * 59 + "level"
TOWNS = ("Ash", "a b", "a  b", "50%*", "a?c", "Maße", "Masse", "NA", LONG, LONG + "s", "=1+1", "TRUE", "007", "7")
SIZES = ("1", "2.5", "1e-05", "1000", "2024-03-01", "-3")
USUAL = [1.5, 45000.0, "Ash", 1.0]

GAPS = [None, " ", "NA", " n/a ", "?", "NULL", "#N/A", Error("#DIV/0!"), "-", "–"]
AMOUNTS = [
    0.0, -2.5, 1e-30, 1e200, True, False, "true", "12", " 12.5 ", "\xa012.5", "-.5", "5.", "+5", "−5", "1e3", "2.5E-2",
    "007", "5%", "(5)", "$5", "-$5", "5 €", "2,5", "0,234", "1,234", "$1,234", "1,234.5", "1.234,5", "1,234,567",
    "1.234.567", "1 234", "1 234,5", "1,2.5", "12,34,5", "3-4", "abc", "e", ".", "1e", "1.2.3", "5 kg", "2024-03-01",
    "1$2", "$5€", "$5%", "$1e3", "1e3%", "5%%",
]  # fmt: skip
DATES = [
    45123.25,
    "2024-03-01",
    "2024-03-01 12:30",
    "2024-02-30",
    "2023-02-29",
    "2024-02-29",
    "2024-03-01 25:61",
    "soon",
]
LEVELS = [
    *TOWNS, "ASH", " ash\t", "\xa0Ash", " a  b ", "a   b", "MAßE", "masse", "*", "A*", "abc", "50%x", "~*",
    LONG.upper(),
    LONG + "z", True, False, 7.0, "7.0", "07",
]  # fmt: skip
NUMBERED = [1.0, "1", "1.0", " 2.5", 2.5, 1e-5, 1000.0, "2024-03-01", -3.0, 4.0, "01"]

# Cells that xlnn reads, and that the other doors may refuse.
RARE = [
    ["¥900", "5 CHF", "12,34,567", "5-", "300.-", "１２", "9:30"],
    ["1 March 2024", "27.3.2024", "2024-03-01T12:30:00+09:00", "2024-03-01 1:30 PM", "2024/03/01"],
    [],
    ["1 March 2024", "¥1000", "1'000", "2.50", "+1", "1,000.0", "1e3"],
]

# With a unit, gap codes, and levels that are nearly alike: the input's position, the cell, and what it stands for.
GAP, NEW, REFUSED = "a gap", "an unknown level", "no prediction"
GENES = ("AA", "Aa", "aa", "Bb", "01067", "0042", "042", "3.50")
VERSIONS = ("1.1", "1.10", "2.50", "01067", "7", "007")
MEANINGS = [
    (0, "€5", 5.0), (0, "5 €", 5.0), (0, "$5", REFUSED), (0, "£5", REFUSED), (0, "¥5", REFUSED), (0, "5", 5.0),
    (0, -999.0, GAP), (0, "-999", GAP), (0, "-999.0", GAP), (0, -998.0, -998.0), (0, " Not Known ", GAP), (0, ".", GAP),
    (0, 'a "b"', GAP), (0, "none", REFUSED), (0, 99.0, 99.0),
    (1, 0.0, GAP), (1, "Never", GAP), (1, -999.0, -999.0),
    (2, "AA", "AA"), (2, "Aa", "Aa"), (2, " aa ", "aa"), (2, "aA", NEW), (2, "BB", "Bb"), (2, "None", GAP),
    (2, "01067", "01067"), (2, "1067", "01067"), (2, 1067.0, "01067"), (2, "001067", NEW), (2, 42.0, NEW),
    (2, "042", "042"), (2, 3.5, "3.50"), (2, "3.5", "3.50"),
    (3, "1.1", "1.1"), (3, "1.10", "1.10"), (3, 1.1, "1.1"), (3, "1.100", NEW), (3, 2.5, "2.50"), (3, "2.500", "2.50"),
    (3, 1067.0, "01067"), (3, "1067.0", "01067"), (3, 7.0, "7"), (3, "007", "007"), (3, 99.0, GAP), (3, "99", GAP),
    (3, 8.0, NEW),
]  # fmt: skip


def telling_model(towns=TOWNS, sizes=SIZES, **rules):
    """Every input, gap and level moves the prediction by an amount of its own."""
    inputs = (
        Input("Net size", "number", (), 7.0, 0.0, 10.0),
        Input("Sold", "date", (), 44500.0, 44000.0, 46000.0),
        Input("Town", "category", towns, len(towns) + 1.0, numbers=tuple(range(1, len(towns) + 1))),
        Input("Doors", "category", sizes, len(sizes) + 1.0, numbers=tuple(range(1, len(sizes) + 1))),
    )
    features = [Feature(0), Feature(0, "missing"), Feature(1, "linear", 44000.0, 100.0), Feature(1, "missing")]
    for column in (2, 3):
        features += [Feature(column, "level", n + 1.0, average=0.01) for n in range(int(inputs[column].fill))]
    weights = np.sqrt(np.arange(1.0, len(features) + 1))[:, None]
    member = Member((Layer(weights, np.zeros(1), "linear"),), np.arange(len(features)))
    return Model(Coding(inputs, tuple(features), **rules), (Target("Price"),), (member,))


def odd_rows():
    """One odd cell in each row, and last an empty row."""
    columns = enumerate([AMOUNTS, DATES, LEVELS, NUMBERED])
    return [*([*USUAL[:at], cell, *USUAL[at + 1 :]] for at, cells in columns for cell in GAPS + cells), [None] * 4]


def rare_rows():
    return [[*USUAL[:at], cell, *USUAL[at + 1 :]] for at, cells in enumerate(RARE) for cell in cells]


def ruled_cases(**rules):
    """A model, a row for each of MEANINGS, and the predictions. The last input is a group."""
    model = telling_model(GENES, VERSIONS, **rules)
    changes = [
        {"unit": "€", "gap_codes": (-999.0, "not known", ".", 'a "b"')},
        {"gap_codes": (0.0, "never")},
        {"gap_codes": ("none",)},
        {"gap_codes": (99.0,), "role": "group"},
    ]
    inputs = tuple(replace(item, **its) for item, its in zip(model.coding.inputs, changes, strict=True))
    model = replace(model, coding=replace(model.coding, inputs=inputs))
    usual = [1.5, 45000.0, "AA", "1.1"]
    x = np.tile([1.5, 45000.0, 0, 0], (len(MEANINGS), 1))
    for row, (at, _, meant) in zip(x, MEANINGS, strict=True):
        positions = {level: position for position, level in enumerate(inputs[at].levels)}
        row[at] = (positions | {GAP: np.nan, NEW: UNKNOWN, REFUSED: 0}).get(meant, meant)
    expected = model.predict(x)
    expected[[meant == REFUSED for _, _, meant in MEANINGS]] = np.nan
    return model, [[*usual[:at], cell, *usual[at + 1 :]] for at, cell, _ in MEANINGS], expected


def predicted(model, rows):
    """By xlnn itself, each row on its own."""
    read = [read_cells(model.coding, [row]) for row in rows]
    return np.array([np.where(it.bad[0], np.nan, model.predict(it.x)[0]) for it in read])


def differences(rows, found, expected):
    same = np.isclose(np.array(found, dtype=float), expected, rtol=1e-9, atol=1e-9, equal_nan=True).all(axis=1)
    return [(rows[at], found[at], expected[at].tolist()) for at in np.flatnonzero(~same)]


def other_numbers(rows, found, expected):
    """The differences that are not refusals."""
    return [it for it in differences(rows, found, expected) if not np.isnan(np.array(it[1], dtype=float)).all()]


RULES = [{}, {"averages_unknown": True, "dash": "zero"}, {"fills_gaps": False, "dash": "missing"}]
