"""What each button of the ribbon does."""

import tempfile
import traceback
from contextlib import suppress
from itertools import count
from pathlib import Path

import xlwings as xw

from xlnn.address import Area
from xlnn.hosts.live import Cancelled, LiveHost, excel
from xlnn.jobs import JOBS
from xlnn.jobs.workspace import Workspace
from xlnn.jobs.workspace.sheet_names import find_setup, own_sheets
from xlnn.jobs.workspace.source import table_in_book
from xlnn.problems import OUT_OF_MEMORY, Problem

_DEFAULT_EXAMPLE = "houses"


def press(button: str, argument: str = "") -> None:
    """Works on the workbook that called. Whatever goes wrong ends in a plain message, and not in an exception."""
    book = xw.Book.caller()
    host = LiveHost(book)
    failed = True
    try:
        lines, failed = [*_act(book, host, button, argument), *host.notes], False
    except Cancelled:
        lines, failed = ["Cancelled. The workbook is as it was."], False
    except Problem as problem:
        lines = [str(problem)]
        if problem.cell:
            # A protected sheet can forbid selecting, and the message matters more.
            with suppress(Exception):
                host.select(problem.cell)
    except Exception as error:
        lines = [_unforeseen(error)]
    finally:
        host.rest()
    if lines:
        excel.alert(book.app, "\n\n".join(lines), "critical" if failed else "info")


def _act(book: xw.Book, host: LiveHost, button: str, argument: str) -> list[str]:
    """Gives what to tell the user. Mostly that is nothing, since the sheet that opens says it."""
    job = JOBS.get(button)
    if job and job.needs_setup and find_setup(host) is None:
        return [*_act(book, host, "setup", ""), "Then press the button again."]
    if job and job.renews:
        model_name = Workspace(host, {}).model_name
        host.check_unprotected(f"{model_name}_{kind}" for kind in job.renews)
    match button:
        case "help":
            from xlnn.addin.manual import open_manual

            open_manual()
        case "check":
            from xlnn.addin.check_report import default_report
            from xlnn.addin.commands import check

            return [check(default_report(), app=book.app)]
        case "example":
            _open_example(book.app, argument or _DEFAULT_EXAMPLE)
        case "export":
            return _export(host, Path(argument))
        case "setup":
            cells = _selected(host)
            summary = JOBS[button](host, {"sheet": cells.sheet, "range": cells.a1} if cells else {}).summary
            if Path(book.name).suffix.lower() in (".csv", ".txt", ".tsv"):
                return [*summary, f"{book.name} can hold only one sheet. Save it as an Excel workbook (.xlsx)."]
            return summary
        case "score" | "explain":
            JOBS[button](host, _new_data(host))
        case "adopt":
            from xlnn.jobs.adopt import selected_row

            return JOBS[button](host, selected_row(host, host.selection())).summary
        case _:
            JOBS[button](host, {})
    return []


def _selected(host: LiveHost) -> Area | None:
    """The selection, unless it is on a sheet that xlnn made."""
    cells = host.selection()
    return cells if cells and cells.sheet.casefold() not in own_sheets(host) else None


def _new_data(host: LiveHost) -> dict[str, object]:
    """The selected table, unless it is the training table or, from a single cell, has nothing to do with the model."""
    work, cells = Workspace(host, {}), _selected(host)
    inputs = [item.name for item in work.model.coding.inputs]
    if cells is None:
        return {}
    with suppress(Problem):
        table = table_in_book(host, cells.sheet, cells.a1, inputs)
        by_chance = cells == Area.cell(cells.sheet, cells.top, cells.left) and not any(map(table.find, inputs))
        if not (by_chance and work.chosen.new_data) and not _is_training_table(work, table.area):
            return {"new_data": str(cells)}
    return {}


def _is_training_table(work: Workspace, area: Area | None) -> bool:
    with suppress(Problem):
        return area == work.table.area
    return False


def _export(host: LiveHost, file: Path) -> list[str]:
    """The save dialog has asked already whether to replace the file."""
    from xlnn.export import SUFFIXES
    from xlnn.jobs.export import export

    formats = {suffix: name for name, suffix in SUFFIXES.items()}
    if file.suffix.lower() not in formats:
        raise Problem(f"xlnn cannot export to {file.name}. Give a name that ends in one of {', '.join(formats)}.")
    return export(host, formats[file.suffix.lower()], file, overwrite=True).summary


def _open_example(app: xw.App, name: str) -> None:
    """It opens read-only, so that Save asks for a folder and no work is left in a temporary one."""
    from xlnn.jobs.examples import write_example

    # Excel opens no two workbooks of one name.
    taken = {book.name.casefold() for book in app.books}
    files = (f"xlnn {name}{f' {number}' if number > 1 else ''}.xlsx" for number in count(1))
    path = Path(tempfile.mkdtemp(dir=excel.scratch_folder()), next(f for f in files if f.casefold() not in taken))
    write_example(name, path)
    # Excel for Mac takes no notice of read_only.
    path.chmod(0o444)
    app.books.open(path, read_only=True, add_to_mru=False)


def _unforeseen(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return OUT_OF_MEMORY
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", prefix="xlnn-", suffix=".log", delete=False) as log:
        traceback.print_exception(error, file=log)
    return (
        "xlnn could not finish. If a cell is being edited or a dialog is open, close it and try again. "
        f"If it happens again, report it with this file: {log.name}"
    )
