"""xlnn from Python: the same jobs and numbers as in Excel, with DataFrames in and out."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from xlnn.api.models import File, Fit, Predictor, as_table
from xlnn.arrays import Floats
from xlnn.data.prepare import prepare
from xlnn.jobs import Outcome
from xlnn.jobs.uses import NEW_ROWS, USES, refuse_unused
from xlnn.model import Model
from xlnn.problems import Problem
from xlnn.settings import DECLARED, Settings, choose
from xlnn.training.fit import fit_dataset

if TYPE_CHECKING:
    from xlnn.analysis.studies.crossvalidation import CrossValidation
    from xlnn.analysis.studies.explore import Exploration
    from xlnn.analysis.studies.search import Search
    from xlnn.analysis.studies.subsets import Subsets

# Each function imports what it alone needs, so that `fit` does not wait for the workbook and study code.


def fit(frame: pd.DataFrame, target: object = None, **settings: Any) -> Fit:
    """Train on a DataFrame. Any setting is a keyword; `start_from` takes a model, an array of weights or a file."""
    start = _start(settings.get("start_from"))
    table = as_table(frame)
    given = settings | ({} if start is None else {"start_from": "the given weights"})
    dataset, chosen = prepare(table, _choose("run", target, given))
    return Fit(fit_dataset(dataset, chosen, start), table)


def load(book: File, model: str | None = None, **settings: object) -> Predictor:
    """The model that is stored in a workbook. `model` is its prefix, and the settings say how to read new rows."""
    from xlnn.jobs.predict import load_model

    refuse_unused("load", settings, NEW_ROWS)
    return Predictor(*load_model(Path(book), {"model": model, **settings}))


def train(
    data: File, target: object = None, out: File | None = None, targets_from: File | None = None, **settings: object
) -> Outcome:
    """What the command `xlnn train` does."""
    return _on_file("train", data, settings | ({} if target is None else {"target": target}), out, targets_from)


def run(book: File, out: File | None = None, **settings: object) -> Outcome:
    """What the Train button and the command `xlnn run` do."""
    return _on_file("run", book, settings, out, None)


def explore(frame: pd.DataFrame, target: object = None, **settings: object) -> "Exploration":
    """Each column's distribution, the correlations, and advice."""
    from xlnn.analysis.studies import explore

    return explore.explore(as_table(frame), _choose("explore", target, settings))


def search(frame: pd.DataFrame, target: object = None, **settings: object) -> "Search":
    """Networks of many sizes, ranked."""
    from xlnn.analysis.studies import search

    return search.search(*prepare(as_table(frame), _choose("search", target, settings)))


def subsets(frame: pd.DataFrame, target: object = None, importance: str = "inputs_in", **settings: object) -> "Subsets":
    """Subsets of the inputs, ranked by how well a network does with just those, or without them."""
    from xlnn.analysis.studies import subsets

    chosen = _choose("importance", target, {"importance": importance, **settings})
    return subsets.subsets(*prepare(as_table(frame), chosen))


def crossvalidate(frame: pd.DataFrame, target: object = None, **settings: object) -> "CrossValidation":
    """The error on many splits of the rows, beside linear regression's, and the learning curve."""
    from xlnn.analysis.studies import crossvalidation

    return crossvalidation.crossvalidate(*prepare(as_table(frame), _choose("crossvalidate", target, settings)))


def _on_file(job: str, file: File, given: Mapping[str, object], out: File | None, targets_from: File | None) -> Outcome:
    from xlnn.jobs.on_files import run_on_file

    paths = Path(out) if out else None, Path(targets_from) if targets_from else None
    return run_on_file(job, Path(file), _unambiguous(given), *paths)[1]


def _choose(job: str, target: object, given: Mapping[str, object]) -> Settings:
    for key in given.keys() & {"sheet", "range", "new_data", "adopt"}:
        raise Problem(f"The setting {key} is for workbooks, and has no effect on a DataFrame. Leave it out.")
    refuse_unused("fit" if job == "run" else job, given, USES[job])
    return choose({"target": target, **_unambiguous(given)})


def _unambiguous(given: Mapping[str, object]) -> Mapping[str, object]:
    for key, value in given.items():
        if value is None and key in DECLARED and "none" in DECLARED[key].kind.options:
            raise Problem(f'{key}=None could mean the default or none. Give {key}="none", or leave it out.')
    return given


def _start(source: Any) -> Model | Floats | None:
    if source is None:
        return None
    if isinstance(source, Predictor):
        return source.model
    if not isinstance(source, str | PathLike):
        return np.asarray(pd.DataFrame(source), dtype=np.float64)
    from xlnn.jobs.workspace.source import start_in_file

    return start_in_file(Path(source))
