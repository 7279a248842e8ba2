"""What a result sheet was made from. Its title ends with that, so that no sheet can pass for a newer one."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from xlnn.address import Area
from xlnn.arrays import Floats
from xlnn.data.dataset import Dataset
from xlnn.hosts.host import Host
from xlnn.model import Model
from xlnn.reading.labels import listed
from xlnn.reading.table import DataTable
from xlnn.report.render.blocks import Sheet

OUT_OF_DATE = "out of date"
_TRAINING = "Training"


def with_training_code(model: Model, dataset: Dataset) -> Model:
    """The same rows, settings and seed give the same code. `model` has its setup among its facts."""
    return replace(model, facts={**model.facts, _TRAINING: _code(sorted(model.facts.items()), [dataset.x, dataset.y])})


def of_training(model: Model) -> str:
    code = model.facts.get(_TRAINING) or _code(sorted(model.facts.items()), [])
    return f"{_outputs(target.name for target in model.targets)}training {code}"


def of_dataset(dataset: Dataset) -> str:
    """For a study that trains networks. It changes with the rows, the inputs and the outputs."""
    names = [[(item.name, item.kind) for item in side] for side in (dataset.inputs, dataset.targets)]
    return f"{_outputs(target.name for target in dataset.targets)}data {_code(names, [dataset.x, dataset.y])}"


def of_table(table: DataTable, targets: Iterable[str]) -> str:
    """For a study that needs no output. It changes with the headings, the cells and the outputs."""
    columns = map(table.column, table.headings)
    cells = (its.texts[1].astype(float) if its.kind == "category" else its.amounts("missing") for its in columns)
    return f"{_outputs(targets)}data {_code(table.headings, cells)}"


def titled(sheet: Sheet, origin: str) -> Sheet:
    return replace(sheet, title=f"{sheet.title} ({origin})")


def title_of(host: Host, sheet: str) -> str:
    return "".join(map(str, host.read_corner(Area.cell(sheet, 0, 0)).cells.ravel()))


def names_its_data(title: str) -> bool:
    return bool(re.search(r"data [0-9A-F]{6}\)$", title))


def is_from(title: str, origin: str) -> bool:
    return title.endswith(f"({origin})")


def _outputs(names: Iterable[str]) -> str:
    shown = [" ".join(name.split())[:30] for name in dict.fromkeys(names)]
    return f"{listed(shown, 2)}, " if shown else ""


def _code(facts: object, arrays: Iterable[Floats]) -> str:
    """Single precision, because a spreadsheet program may round the last digits when it saves."""
    digest = hashlib.sha256(ascii(facts).encode())
    with np.errstate(over="ignore"):
        for values in arrays:
            digest.update((np.where(np.isnan(values), np.inf, values) + 0.0).astype("<f4").tobytes())
    return digest.hexdigest()[:6].upper()
