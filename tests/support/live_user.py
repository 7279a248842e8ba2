"""What a user of the add-in does, and what they then see."""

from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pytest
import xlsxwriter

from xlnn.addin import ribbon
from xlnn.address import Area
from xlnn.hosts.live import excel

QUICK = {"method": "levenberg_marquardt", "hidden": "3", "epochs": 15}
"""Settings that train in a moment."""
BARE = {
    f"{partition}_{part}": False
    for partition in ("training", "validation", "test")
    for part in ("lift_charts", "frequency_chart", "detailed")
} | {"simulate_rows": 0}
"""Settings that leave out most charts, with which LibreOffice is slow."""
HEADINGS = ["Size", "Sold", "Town", "Garage", "Rate", "Price"]


def write_sales(path, rows=60, date1904=False):
    """A table under a title with dates, currency, TRUE and FALSE, errors and blanks, and a sheet of new rows."""
    rng = np.random.default_rng(3)
    with xlsxwriter.Workbook(path, {"date_1904": date1904}) as book:
        day, money = book.add_format({"num_format": "yyyy-mm-dd"}), book.add_format({"num_format": "[$$-409]#,##0.00"})
        data, new = book.add_worksheet("Our data"), book.add_worksheet("New")
        data.write(0, 1, "Sales")
        for sheet, top, left, count in (data, 2, 1, rows), (new, 0, 0, 4):
            sheet.write_row(top, left, HEADINGS if sheet is data else HEADINGS[:-1])
            for row in range(top + 1, top + 1 + count):
                size, days, town = round(rng.uniform(40, 200), 1), int(rng.integers(900)), int(rng.integers(3))
                garage, rate = bool(rng.integers(2)), round(rng.uniform(), 10)
                sheet.write(row, left, size)
                sheet.write_datetime(row, left + 1, datetime(2020, 1, 1) + timedelta(days), day)
                sheet.write(row, left + 3, garage)
                sheet.write_string(row, left + 2, ["Ash", "=1+1", "Größe"][town])
                sheet.write(row, left + 4, rate, money)
                if sheet is data:
                    price = size * (1 + town / 2) + days / 20 + 12 * garage + 30 * rate + rng.normal()
                    sheet.write(row, left + 5, round(price, 6), money)
        data.write_formula(5, 1, "=NA()", None, "#N/A")
        data.write_formula(6, 1, "=1/0", None, "#DIV/0!")
        data.write(7, 1, "n/a")
        data.write_blank(8, 1, None, money)
    return path


def open_book(calc, path):
    book = calc.app.books.open(path)
    book.set_mock_caller()
    return book


def select(book, sheet, address):
    excel.go_to(book.sheets[sheet].range(address))


def press(calc, button, argument=""):
    """Gives the messages shown."""
    calc.excel.alerts.clear()
    ribbon.press(button, argument)
    for message in calc.excel.alerts:
        if message.endswith(".log") and calc.fail is None:
            pytest.fail(Path(message.rpartition("file: ")[2]).read_text())
    return list(calc.excel.alerts)


def beside(book, sheet, label, columns=1):
    """The cell to the right of the first one that says `label`."""
    used = book.sheets[sheet].used_range
    row, column = np.argwhere(np.array(excel.value2(used), object) == label)[0].tolist()
    return used(row + 1, column + columns + 1)


def cells_of(host, sheet):
    grid = host.read(sheet)
    return {Area.cell("", grid.top + r, grid.left + c).a1: v for (r, c), v in np.ndenumerate(grid.cells) if v != ""}
