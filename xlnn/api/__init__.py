"""xlnn from Python: the same jobs and numbers as in Excel, with DataFrames in and out."""

import warnings
from collections.abc import Iterable, Mapping, Sized
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from xlnn.api.models import File, Predictor, as_table
from xlnn.api.trained import Fit
from xlnn.arrays import Floats
from xlnn.data.prepare import prepare
from xlnn.jobs import JOBS, Outcome
from xlnn.jobs.uses import COMPARING, NEW_ROWS, refuse_unused
from xlnn.model import Model
from xlnn.problems import Notice, Problem
from xlnn.reading.table import DataTable
from xlnn.settings import DECLARED, Settings, choose
from xlnn.training.fit import fit_dataset

if TYPE_CHECKING:
    from xlnn.api.forecasts import Forecast
    from xlnn.api.studies import CrossValidation, Exploration, Search, Subsets

# Each function imports what it alone needs, so that `fit` does not wait for the workbook and study code.


def fit(frame: pd.DataFrame, target: object = None, **settings: Any) -> Fit:
    """Train on a DataFrame. Any setting is a keyword; `start_from` takes a model, an array of weights or a file."""
    start = _start(settings.get("start_from"))
    given = settings | ({} if start is None else {"start_from": "the given weights"})
    table, asked = _read("run", frame, target, given)
    dataset, chosen = prepare(table, asked)
    return Fit(fit_dataset(dataset, chosen, start), table)


def load(book: File, model: str | None = None, **settings: object) -> Predictor:
    """The model that is stored in a workbook. `model` is its name, and the settings say how to read new rows."""
    from xlnn.jobs.predict import load_model

    refuse_unused("load", settings, NEW_ROWS)
    stored, chosen, notes = load_model(Path(book), {"model": model, **settings})
    for note in notes:
        warnings.warn(note, Notice, stacklevel=2)
    return Predictor(stored, chosen, book=Path(book).absolute())


def train(
    data: File, target: object = None, out: File | None = None, targets_from: File | None = None, **settings: object
) -> Outcome:
    """What the command `xlnn train` does."""
    given = settings if target is None else settings | {"target": target}
    return run_job("train", data, out, targets_from=targets_from, **given)


def run(book: File, out: File | None = None, **settings: object) -> Outcome:
    """What the Train button and the command `xlnn run` do."""
    return run_job("run", book, out, **settings)


def run_job(job: str, file: File, out: File | None = None, **settings: Any) -> Outcome:
    """What the command of that name does to a workbook, such as score, simulate or search."""
    from xlnn.jobs.on_files import run_on_file

    if job not in JOBS:
        raise Problem(f"There is no job named {job}. Give one of these: {', '.join(JOBS)}.")
    targets_from = settings.pop("targets_from", None) if JOBS[job].takes_data else None
    paths = Path(out) if out else None, Path(targets_from) if targets_from else None
    return run_on_file(job, Path(file), _unambiguous(settings), *paths)[1]


def explore(frame: pd.DataFrame, target: object = None, **settings: object) -> "Exploration":
    """Each column's distribution, the correlations, and advice."""
    from xlnn.analysis.studies.explore import explore
    from xlnn.api.studies import Exploration

    return Exploration(**vars(explore(*_read("explore", frame, target, settings))))


def search(frame: pd.DataFrame, target: object = None, **settings: object) -> "Search":
    """Networks of many sizes, ranked."""
    from xlnn.analysis.studies.search import search
    from xlnn.api.studies import Search

    return Search(**vars(search(*prepare(*_read("search", frame, target, settings)))))


def subsets(frame: pd.DataFrame, target: object = None, importance: str = "inputs_in", **settings: object) -> "Subsets":
    """Subsets of the inputs, ranked by how well a network does with just those, or without them."""
    from xlnn.analysis.studies.subsets import subsets
    from xlnn.api.studies import Subsets

    given = {"importance": importance, **settings}
    return Subsets(**vars(subsets(*prepare(*_read("importance", frame, target, given)))))


def crossvalidate(frame: pd.DataFrame, target: object = None, **settings: object) -> "CrossValidation":
    """The error on many splits of the rows, beside linear regression's, and the learning curve."""
    from xlnn.analysis.studies.crossvalidation import crossvalidate
    from xlnn.api.studies import CrossValidation

    return CrossValidation(**vars(crossvalidate(*prepare(*_read("crossvalidate", frame, target, settings)))))


def forecast(frame: pd.DataFrame, target: object = None, horizon: int | None = None, **settings: object) -> "Forecast":
    """The next steps of each series, with intervals and a backtest. Rows with an empty output carry the plan."""
    from xlnn.api.forecasts import forecast_frame

    return forecast_frame(
        frame, {"horizon": horizon, **settings}, lambda rows, given: _read("forecast", rows, target, given)
    )


def compare(
    models: Mapping[str, Predictor] | Iterable[Predictor], frame: pd.DataFrame, **settings: object
) -> pd.DataFrame:
    """Each model's errors on the rows of `frame` that none of them learned from, the lowest RMSE first."""
    from xlnn.api.decisions import compared_frame

    refuse_unused("compare", settings, COMPARING)
    return compared_frame(models, as_table(frame), choose(settings))


def _read(job: str, frame: pd.DataFrame, target: object, given: Mapping[str, object]) -> tuple[DataTable, Settings]:
    if _holds_values(frame, target):
        raise Problem(
            'The target is a column\'s name, and not its values. Call xlnn.fit(X.assign(y=y), "y") with a DataFrame '
            "X, or xlnn.XlnnRegressor().fit(X, y)."
        )
    for key in given.keys() & {"sheet", "range", "new_data", "adopt"}:
        raise Problem(f"The setting {key} is for workbooks, and has no effect on a DataFrame. Leave it out.")
    refuse_unused("fit" if job == "run" else job, given, JOBS[job].uses)
    return as_table(frame), choose({"target": target, **_unambiguous(given)})


def _holds_values(frame: object, target: object) -> bool:
    """Whether `target` has an item for each row, as in fit(X, y), and not the names of columns."""
    if not isinstance(target, pd.Series | pd.DataFrame | np.ndarray | list | tuple) or not isinstance(frame, Sized):
        return False
    names = set(map(str, getattr(frame, "columns", ())))
    return len(target) == len(frame) and not names.issuperset(map(str, target))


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
