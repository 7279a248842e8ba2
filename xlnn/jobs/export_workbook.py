"""A small workbook to hand on: the calculator, the LAMBDAs and how good the model is, and none of the data."""

from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from xlnn.export.quality import how_good
from xlnn.hosts.file import FileHost
from xlnn.hosts.file.archive import new_archive
from xlnn.hosts.file.stamp import is_untouched_copy, save_stamped
from xlnn.hosts.file.workbook import Workbook, minding_damage
from xlnn.jobs.output_file import check_output, output_file
from xlnn.jobs.workspace.provenance import of_training, titled
from xlnn.model import Model
from xlnn.problems import Problem
from xlnn.report.render.blocks import Text
from xlnn.report.stored.model_sheets import model_sheets
from xlnn.settings import parse

_ANY_SOURCE = Path("export")
"""What the stamp names as its source, so that any export may replace an untouched one."""


def export_workbook(model: Model, model_name: str, out: Path, overwrite: bool) -> None:
    """It is made from the model alone, so nothing else of the source can reach it."""
    if out.suffix.lower() != ".xlsx":
        raise Problem(f"A workbook cannot be exported as {out.name}. Give a name that ends in .xlsx.")
    check_output(out, overwrite, _is_untouched)
    said = [Text("".join(map(str, words))) for words in how_good(model)]
    stored, calculator = model_sheets(model, parse("model", model_name), said=said)
    with TemporaryDirectory() as folder:
        draft = Path(folder, "draft.xlsx")
        sheets = [titled(sheet, of_training(model)) for sheet in (calculator, stored)]
        FileHost(None, draft).write(sheets, calculator.name)
        with output_file(out, overwrite, _is_untouched) as file, new_archive(file) as archive:
            save_stamped(Workbook(draft.read_bytes(), draft), archive, _ANY_SOURCE)


def _is_untouched(book: Path) -> bool:
    with suppress(Problem), minding_damage(book):
        return is_untouched_copy(Workbook(book.read_bytes(), book), _ANY_SOURCE)
    return False
