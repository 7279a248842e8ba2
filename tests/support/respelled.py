"""Groups whose levels are words, and other spellings of them that xlnn knows, but a formula or an export may not."""

from dataclasses import replace
from unicodedata import normalize

import numpy as np

from support import odd_cells

WORDS = ("Ash", "Müller", "οδος", "한국", "がく", "İzmir", "Store 1")
CASES = {
    "words": (
        WORDS,
        [*(normalize("NFD", word) for word in WORDS[1:-1]), "ΟΔΟΣ", "İZMIR", "\u3000Ash", "Ash\u2009", "Ash\u200b"],
        ["Elm", "Möller", "Store 2", "日本"],
    ),
    "loose accents": (("Ash", normalize("NFD", "Müller")), ["Müller", "MÜLLER"], []),
    "some values": (
        ("Ash", "12", "1000", "2024-03-01"),
        ["1 March 2024", "2024/03/01", "¥1000", "1'000", "１２", "12.-", "12 CHF", "+12", "1\u202f000", "1\u200b2"],
        ["Elm", "13"],
    ),
}


def expected_of(model, rows):
    """xlnn's own predictions for the odd rows. Beside a level that is a number, other text with digits is refused."""
    expected = odd_cells.predicted(model, rows)
    expected[[row[2] == "50%x" for row in rows]] = np.nan
    return expected


def check(case, door):
    """`door` gives a model's predictions for some rows. It may refuse a respelled level, but not a plainly new one."""
    levels, respelled, new = CASES[case]
    model = odd_cells.telling_model(levels)
    inputs = tuple(replace(item, role="group") if item.name == "Town" else item for item in model.coding.inputs)
    model = replace(model, coding=replace(model.coding, inputs=inputs))
    rows = [[1.5, 45000.0, cell, "1"] for cell in (*respelled, *levels, *new)]
    expected = odd_cells.predicted(model, rows)
    found = np.array(door(model, rows), dtype=float)
    assert not odd_cells.other_numbers(rows, found, expected)
    assert not odd_cells.differences(*(its[len(respelled) :] for its in (rows, found, expected)))
