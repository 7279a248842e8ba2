"""The last steps of the check: an example, trained and predicted in Excel. Each step that passes gives a sentence."""

import math
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import pandas as pd
import xlwings as xw

from xlnn.addin import launch
from xlnn.addin.package import NAME
from xlnn.address import Area
from xlnn.api import load
from xlnn.hosts.live import LiveHost, excel
from xlnn.jobs import JOBS
from xlnn.jobs.examples import write_example
from xlnn.jobs.workspace.stored_models import find_model
from xlnn.problems import Problem
from xlnn.report.stored.sheet import stamp_cell

_ROWS = 10
_MODEL = "NNP"
_SETTINGS: dict[str, object] = {"effort": "quick"}
_SEEDS = (1, 2)
"""The second training renews the sheets of the first, which takes other calls than adding them does."""
_TOLERANCE = 1e-9
_PATIENCE_SECONDS = 180


def prove_from_outside() -> Iterator[str]:
    """Takes a user's own way: Excel loads the add-in as it starts, and the macro behind the Train button trains."""
    launch.load_xlwings()
    with _example() as path, _started_with(path) as book:
        yield f"Excel {book.app.version} starts."
        advice = (
            "Under File, Options, see that xlnn is not among the Disabled Items of Add-ins, and that the Trust Center "
            "allows macros and trusts the XLSTART folder."
        )
        with _step("load the add-in as it started, or run its macros", advice):
            status = book.app.macro(f"'{NAME}'!XlnnStatus")()
        if status != "ok":
            raise Problem(f"Excel loads the add-in, but the add-in cannot start Python. {status}")
        yield "Excel loads the add-in as it starts, and the add-in starts Python."
        yield from _train_and_predict(book, path, _press_train)


def prove_from_button(app: xw.App) -> Iterator[str]:
    yield f"Excel {app.version} has loaded the add-in, and a button has reached Python."
    with _example() as path, _closing(app.books.open(path, add_to_mru=False)) as book:
        yield from _train_and_predict(book, path, lambda book: JOBS["run"](LiveHost(book), {}))


@contextmanager
def _example() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(dir=excel.scratch_folder(), ignore_cleanup_errors=True) as folder:
        write_example("houses", path := Path(folder, "xlnn check.xlsx"))
        yield path


@contextmanager
def _closing(book: xw.Book) -> Iterator[xw.Book]:
    try:
        yield book
    finally:
        with suppress(Exception):
            book.close()


@contextmanager
def _started_with(path: Path) -> Iterator[xw.Book]:
    """On Windows, an Excel that is started through COM skips XLSTART and allows every macro. So this one is not."""
    with _step("start", "See that desktop Excel is installed, and answer any question that it asks as it starts."):
        if excel.MAC:
            book = xw.Book(path)
        else:
            before = set(xw.apps.keys())
            os.startfile("excel.exe", arguments=f'/x "{path}"', cwd=path.parent)  # type: ignore[attr-defined,unused-ignore]
            _wait_for(lambda: bool(_new_books(before, path.name)))
            (book,) = _new_books(before, path.name)
        app = book.app
    try:
        with _closing(book):
            yield book
    finally:
        if not excel.MAC:
            with suppress(Exception):
                excel.ask_to_quit(app)


def _new_books(before: set[int], name: str) -> list[xw.Book]:
    return [book for app in xw.apps if app.pid not in before for book in app.books if book.name == name]


def _wait_for(done: Callable[[], bool]) -> None:
    """An Excel that is starting or busy may fail to answer."""
    end = time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < end:
        with suppress(Exception):
            if done():
                return
        time.sleep(0.5)
    raise TimeoutError(f"no answer in {_PATIENCE_SECONDS} seconds")


def _press_train(book: xw.Book) -> None:
    excel.go_to(book.sheets["Data"].range("A1"))
    book.app.macro(f"'{NAME}'!XlnnAddIn_Press")("run")
    if excel.MAC:
        # There, the macro ends before Python has begun.
        _wait_for(lambda: not str(book.app.status_bar).startswith("xlnn") and not launch.is_busy())


def _train_and_predict(book: xw.Book, path: Path, train: Callable[[xw.Book], object]) -> Iterator[str]:
    with _step("train the example", "Close any dialog that Excel shows, and check again."):
        for seed in _SEEDS:
            JOBS["setup"](LiveHost(book), _SETTINGS | {"seed": seed})
            before = _stamp(book)
            train(book)
            if _stamp(book) == before:
                raise Problem("Train stored no new model in the example. The message that Excel showed says why.")
        yield "An example trains twice in Excel."
        _compare(book, path)
        yield f"NN_PREDICT agrees with Python on {_ROWS} rows."


def _stamp(book: xw.Book) -> object:
    host = LiveHost(book)
    return find_model(host, _MODEL) and host.read_corner(stamp_cell(_MODEL)).cells.tolist()


def _compare(book: xw.Book, path: Path) -> None:
    book.save()
    model = load(path)
    frame = pd.read_excel(path, "Data", nrows=_ROWS, engine="calamine")[model.inputs]
    sheet, width = book.sheets.add("Check", after=book.sheets[-1]), frame.shape[1]
    sheet.range("A1").value = frame.to_numpy(object).tolist()
    for row, expected in enumerate(model.predict(frame).to_numpy().tolist()):
        cell = sheet.range(Area.cell("", row, width).a1)
        cell.formula = formula = f"=NN_PREDICT({Area('', row, 0, row, width - 1).a1})"
        shown = cell.options(err_to_str=True).value
        if not (isinstance(shown, float) and math.isclose(shown, expected, rel_tol=_TOLERANCE)):
            raise Problem(
                f"Training works in Excel, but {formula} gives {shown} where Python gives {expected}. On a Mac, that "
                "function needs an Excel with LAMBDA. Otherwise, close Excel and install xlnn again."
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
