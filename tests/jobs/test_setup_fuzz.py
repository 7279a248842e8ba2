"""Any edit of NN_Setup gives a message or a sheet that reads back the same. XLNN_FUZZ_ROUNDS tries more."""

import datetime
import os
import random
from pathlib import Path

import numpy as np
import pytest

from xlnn.hosts.file import FileHost
from xlnn.jobs.workspace import Workspace
from xlnn.problems import Problem, Problems
from xlnn.reading.grid import UNSAVED, Grid
from xlnn.report.render.layout import Layout, plain_list
from xlnn.report.setup.reader import read_setup
from xlnn.settings import DECLARED

BOOK = Path(__file__).parents[2] / "workbook_templates" / "ozone.xlsx"
JUNK = [
    *("", " ", "_", "-", ",", "=", "%", "0", "²", "٣", "9" * 5000, "1e999", "nan", "1,000", "0,5", "60%", "8,4", "8x4"),
    *("#N/A", "#REF!", "=1+1", "A1", "B:D", "1:3", "Data!A1:C9", "About", "x.csv", "'", "a\nb", "off", "none", "all"),
    *("Ozone", "WIND", "Role", "Column", "Setting", "Value", "Your notes", "Setup format", "Expression hints", "Data"),
    *("output", "partition", "categorical", "ignored", "ramp", "binary", "adam", "automatic", "stored", "thirds"),
    *(0.0, 1.0, -1.0, 0.6, 60.0, 2020.0, 1e300, 5e-324, True, False, UNSAVED),
    *(datetime.date(2020, 1, 2), datetime.time(8, 4), datetime.timedelta(hours=60)),
]


class EditedHost(FileHost):
    """The example, with these cells on its setup sheet."""

    def __init__(self):
        super().__init__(BOOK, BOOK)
        self.grids = {name: FileHost.read(self, name) for name in ("About", "Data", "NN_Setup")}

    def read(self, sheet):
        return self.grids[sheet]

    def formulas(self, sheet):
        return {}


def edited(cells, rng):
    cells = cells.copy()
    for _ in range(rng.choice([1, 1, 2, 3, 8])):
        row, other = (rng.randrange(rng.choice([min(25, len(cells)), len(cells)])) for _ in range(2))
        column = rng.choice([0, 1, 1, 1, rng.randrange(cells.shape[1])])
        match rng.randrange(12):
            case 0:
                cells = np.delete(cells, slice(row + 1, row + rng.choice([2, 3, 200])), 0)
            case 1:
                cells = np.insert(cells, other, cells[row], 0)
            case 2:
                cells[[row, other]] = cells[[other, row]]
            case 3:
                cells = np.insert(cells, column, "", 1)
            case 4 if cells.shape[1] > 2:
                cells = np.delete(cells, column, 1)
            case 5:
                cells[row, 0] = rng.choice(list(DECLARED))
            case _:
                cells[row, column] = rng.choice(JUNK)
    return cells


def cells_of(sheet):
    layout = Layout(sheet)
    cells = np.full((layout.used.bottom + 1, layout.used.right + 1), "", object)
    for top, left, column, _ in layout.strips:
        for row, value in enumerate(plain_list(column.values), top):
            cells[row, left] = "" if value is None else value
    return cells


def test_any_edit_gives_a_message_or_settings_that_outlast_a_rewrite():
    host, rng, rewritten = EditedHost(), random.Random(0), 0
    original = host.grids["NN_Setup"].cells
    rounds = int(os.environ.get("XLNN_FUZZ_ROUNDS", "120"))
    for _ in range(rounds):
        host.grids["NN_Setup"] = Grid("NN_Setup", edited(original, rng))
        try:
            work = Workspace(host, {}, writes=False)
            setup, sheet = work.setup(), work.setup_sheet()
            assert work.dataset
        except Problem as problem:
            if len(str(problem)) > 12_000:
                pytest.fail(f"The message is too long to read: {str(problem)[:200]}")
            continue
        with Problems() as problems:
            again = read_setup(Grid("NN_Setup", cells_of(sheet)), {}, problems)
        assert (again.choices(), again.roles, again.notes) == (setup.choices(), setup.roles, setup.notes)
        rewritten += 1
    assert rounds / 10 < rewritten < rounds
