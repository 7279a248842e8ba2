"""Quickly fitted models, and ways to read and recompute the sheets that are made of them."""

import openpyxl
import pytest

from support.tools import convert
from xlnn.data.prepare import prepare
from xlnn.reading.table import frame_table
from xlnn.report.render.parts import Rendering
from xlnn.settings import choose
from xlnn.training.fit import fit_dataset


def fit_line(frame, **given):
    """A network with no hidden layer."""
    return fit_dataset(*prepare(frame_table(frame), choose({"target": "Price", "hidden": 0, "epochs": 5} | given)))


def save(sheets, path):
    Rendering(sheets).save(path)
    return path


def saved_values(path):
    return openpyxl.load_workbook(path, data_only=True)


def find(sheet, text):
    return [cell for row in sheet.iter_rows() for cell in row if cell.value == text]


def right_of(sheet, label, steps=1):
    return find(sheet, label)[0].offset(0, steps)


def under(sheet, heading, most=None):
    """The values under the only cell with this heading, down to the last that is filled."""
    (top,) = find(sheet, heading)
    cells = sheet.iter_rows(top.row + 1, most and top.row + most, top.column, top.column, values_only=True)
    values = [value for (value,) in cells]
    while values and values[-1] is None:
        values.pop()
    return values


def assert_libreoffice_agrees(path):
    """Every formula with a saved value gets that value afresh. Gives the recomputed book and how many there were."""
    formulas, saved, fresh = openpyxl.load_workbook(path), saved_values(path), saved_values(convert(path))
    count = 0
    for sheet in formulas:
        for cell in (cell for row in sheet.iter_rows() for cell in row if cell.data_type == "f"):
            old, new = (book[sheet.title][cell.coordinate].value for book in (saved, fresh))
            if old is not None:
                count += 1
                assert new == (old if isinstance(old, str | bool) else pytest.approx(old, rel=1e-9, abs=1e-11)), cell
    return fresh, count


def retyped(path, changes):
    """The book as LibreOffice computes it once the user has typed `changes`: {(sheet, label to the left): value}."""
    book = openpyxl.load_workbook(path)
    for (sheet, label), value in changes.items():
        right_of(book[sheet], label).value = value
    book.save(path.with_stem("retyped"))
    return saved_values(convert(path.with_stem("retyped")))


def drawn(sheet):
    """The level axis and the two series of a sheet's first frequency chart."""
    heading = find(sheet, "Edge drawn")[0]
    return [[heading.offset(row, column).value for row in range(1, 25)] for column in range(3)]
