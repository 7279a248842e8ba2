"""A small model, and cells as people really have them, to compare every reader of a row with xlnn's own."""

import numpy as np

from xlnn.data.coding import Coding, Feature, Input, Target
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
]  # fmt: skip
DATES = [45123.25, "2024-03-01", "2024-03-01 12:30", "2024-02-30", "soon"]
LEVELS = [
    *TOWNS, "ASH", " ash\t", "\xa0Ash", " a  b ", "a   b", "MAßE", "masse", "*", "A*", "abc", "50%x", "~*",
    LONG.upper(),
    LONG + "z", True, False, 7.0, "7.0", "07",
]  # fmt: skip
NUMBERED = [1.0, "1", "1.0", " 2.5", 2.5, 1e-5, 1000.0, "2024-03-01", -3.0, 4.0, "01"]


def telling_model(**rules):
    """Every input, gap and level moves the prediction by an amount of its own."""
    inputs = (
        Input("Net size", "number", (), 7.0, 0.0, 10.0),
        Input("Sold", "date", (), 44500.0, 44000.0, 46000.0),
        Input("Town", "category", TOWNS, len(TOWNS) + 1.0, numbers=tuple(range(1, len(TOWNS) + 1))),
        Input("Doors", "category", SIZES, len(SIZES) + 1.0, numbers=tuple(range(1, len(SIZES) + 1))),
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


def predicted(model, rows):
    """By xlnn itself, each row on its own."""
    read = [read_cells(model.coding, [row]) for row in rows]
    return np.array([np.where(it.bad[0], np.nan, model.predict(it.x)[0]) for it in read])


def differences(rows, found, expected):
    same = np.isclose(np.array(found, dtype=float), expected, rtol=1e-9, atol=1e-9, equal_nan=True).all(axis=1)
    return [(rows[at], found[at], expected[at].tolist()) for at in np.flatnonzero(~same)]


RULES = [{}, {"averages_unknown": True, "dash": "zero"}, {"fills_gaps": False, "dash": "missing"}]
