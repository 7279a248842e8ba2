"""Export: the stored model as a file for use elsewhere, and what that file reveals."""

import hashlib
from pathlib import Path

from xlnn.export import EXPORTS
from xlnn.hosts.host import Host
from xlnn.jobs import Outcome
from xlnn.jobs.output_file import check_text_name, output_file
from xlnn.jobs.workspace.own_setup import without_setup
from xlnn.jobs.workspace.stored_models import stored_model, stored_model_name, which_model_notes
from xlnn.model import Model
from xlnn.problems import Problem
from xlnn.reading.labels import counted, listed
from xlnn.training.typical import FEWEST_ROWS

_COMMENTS = {"html": "<!-- {} -->", "pmml": "<!-- {} -->", "js": "// {}", "python": "# {}", "weights": "{}"}
_SEAL = "Written by xlnn with the check sum {}"
_MOST_NAMED = 20


def export(host: Host, to: str, out: Path, model: str | None = None, overwrite: bool = False) -> Outcome:
    stored = stored_model(host, model)
    export_model(stored, to, out, overwrite, stored_model_name(host, model))
    return Outcome([], [f"Saved {out}.", reveals(stored), *which_model_notes(host, model)])


def export_model(model: Model, to: str, out: Path | None, overwrite: bool = False, model_name: str = "NNP") -> str:
    """Gives the file's text, or none for a workbook.

    The last line is a check sum, by which a later export knows that nobody has edited the file.
    """
    if to == "workbook":
        from xlnn.jobs.export_workbook import export_workbook

        if out is None:
            raise Problem('A workbook needs a file. Give its name too, as in export("workbook", "model.xlsx").')
        export_workbook(without_setup(model), model_name, out, overwrite)
        return ""
    if to not in EXPORTS:
        raise Problem(f"A model cannot be exported to {to}. Give one of these: workbook, {', '.join(EXPORTS)}.")
    text = EXPORTS[to](without_setup(model)).rstrip("\n") + "\n"
    text += _COMMENTS[to].format(_seal(text.encode())) + "\n"
    if out:
        check_text_name(out)
        with output_file(out, overwrite, _is_untouched_export) as file:
            file.write(text.encode())
    return text


def reveals(model: Model) -> str:
    inputs = model.coding.inputs
    names = [*(item.name for item in inputs), *model.outputs]
    parts = [f"the column names {listed(names, _MOST_NAMED)}"]
    if model.gives_classes:
        parts.append(f"the names of the {len(model.targets)} classes")
    if levels := [f"{item.name} ({counted(len(item.levels), 'level')})" for item in inputs if item.levels]:
        parts.append(f"every level of {listed(levels, _MOST_NAMED)}")
    if amounts := [item.name for item in inputs if not item.levels]:
        parts.append(f"the range and typical values of {listed(amounts, _MOST_NAMED)}")
    sentences = [f"Before you hand this file on: it reveals {'; '.join(parts)}."]
    if model.typical is not None:
        sentences.append(
            "A web page or a workbook also holds the number of training rows, the model's error, and the inputs' "
            f"typical values for each common level and for high and low numbers, each from {FEWEST_ROWS} rows or more."
        )
    return " ".join([*sentences, "Whoever has it can predict any row."])


def _seal(content: bytes) -> str:
    return _SEAL.format(hashlib.sha256(content).hexdigest()[:16])


def _is_untouched_export(path: Path) -> bool:
    """Version control may have changed the line ends."""
    *lines, last = path.read_bytes().replace(b"\r\n", b"\n").splitlines(keepends=True)
    seal = _seal(b"".join(lines))
    return any(last == f"{comment.format(seal)}\n".encode() for comment in _COMMENTS.values())
