"""The last steps of `xlnn addin check`: an example, trained and predicted in a second Excel."""

import math
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import xlwings as xw

from xlnn.addin.launch import load_xlwings
from xlnn.address import Area
from xlnn.api import load
from xlnn.hosts.live import LiveHost, excel
from xlnn.jobs import JOBS
from xlnn.jobs.examples import write_example
from xlnn.jobs.workspace.stored_models import stored_model
from xlnn.problems import Problem

_ROWS = 10
_SETTINGS: dict[str, object] = {"effort": "quick"}
_SEEDS = (1, 2)
"""The second training renews the sheets of the first, which takes other calls than adding them does."""
_TOLERANCE = 1e-9


def prove_in_excel(addin: Path) -> list[str]:
    """A sentence for each step that went well."""
    load_xlwings()
    with (
        _step("start", "See that desktop Excel is installed and starts without asking a question."),
        tempfile.TemporaryDirectory(dir=excel.scratch_folder(), ignore_cleanup_errors=True) as folder,
        xw.App(visible=False, add_book=False) as app,
    ):
        with _step("run the add-in's macros", "See that macros are allowed, under File, Options, Trust Center."):
            # An Excel that a program starts loads no add-ins by itself on Windows.
            status = app.books.open(addin).macro("XlnnStatus")()
        if status != "ok":
            raise Problem(f"Excel loads the add-in, but the add-in cannot start Python. {status}")
        with _step("train the example", "Close any dialog that Excel shows, and check again."):
            _compare(app, Path(folder) / "xlnn check.xlsx")
    return [
        "Excel loads the add-in, and the add-in starts Python.",
        f"An example trains twice in Excel, and NN_PREDICT agrees with Python on {_ROWS} rows.",
    ]


def _compare(app: xw.App, path: Path) -> None:
    write_example("houses", path)
    book = app.books.open(path)
    for seed in _SEEDS:
        JOBS["run"](LiveHost(book), _SETTINGS | {"seed": seed})
    book.save()
    inputs = [each.name for each in stored_model(LiveHost(book), None).coding.inputs]
    frame = pd.read_excel(path, "Data", nrows=_ROWS, engine="calamine")[inputs]
    sheet = book.sheets.add("Check", after=book.sheets[-1])
    sheet.range("A1").value = frame.to_numpy(object).tolist()
    for row, expected in enumerate(load(path).predict(frame).to_numpy().tolist()):
        cell = sheet.range(Area.cell("", row, len(inputs)).a1)
        cell.formula = formula = f"=NN_PREDICT({Area('', row, 0, row, len(inputs) - 1).a1})"
        shown = cell.options(err_to_str=True).value
        if not (isinstance(shown, float) and math.isclose(shown, expected, rel_tol=_TOLERANCE)):
            raise Problem(
                f"Training works in Excel, but {formula} gives {shown} where Python gives {expected}. On a Mac, that "
                "function needs an Excel with LAMBDA. Otherwise, close Excel and run  xlnn addin install  again."
            )


@contextmanager
def _step(what: str, advice: str) -> Iterator[None]:
    """COM and AppleScript each raise their own errors, which derive from nothing narrower than Exception."""
    try:
        yield
    except Problem:
        raise
    except Exception as error:
        raise Problem(f"The add-in's files are in order, but Excel could not {what} ({error}). {advice}") from error
