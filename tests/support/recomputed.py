"""Sheets as LibreOffice computes them."""

import numpy as np
import pytest

from support.tools import convert
from xlnn.hosts.file import FileHost
from xlnn.report.render.parts import Rendering


def computed(sheets, folder, date1904=False):
    Rendering(sheets, date1904).save(folder / "book.xlsx")
    saved = convert(folder / "book.xlsx")
    return FileHost(saved, saved)


def assert_saved_values_are_computed(sheets, folder, within):
    """On the calculators among the sheets."""
    host, written = computed(sheets, folder), FileHost(folder / "book.xlsx", folder / "book.xlsx")
    for name in (sheet.name for sheet in sheets if sheet.name.endswith("_Formula")):
        ours, theirs = (book.read(name).cells for book in (written, host))
        assert ours.shape == theirs.shape
        for place in np.argwhere(ours != theirs).tolist():
            assert ours[*place] == pytest.approx(theirs[*place], rel=within, abs=within), (name, place)
