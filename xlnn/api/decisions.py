"""Explain and Compare, with DataFrames in and out."""

import warnings
from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from xlnn.analysis.decisions import compare as comparing
from xlnn.analysis.decisions.explain import Explainer
from xlnn.api.models import Predictor
from xlnn.data.new_rows import NewRows
from xlnn.problems import Notice, Problem
from xlnn.reading.labels import counted
from xlnn.reading.table import DataTable
from xlnn.settings import Settings


def explained_frame(explainer: Explainer, rows: NewRows, index: pd.Index) -> pd.DataFrame:
    result, notes = explainer.explain(rows), list(explainer.caveats)
    if len(unscored := np.flatnonzero(np.isnan(result.predicted).any(axis=1))):
        first = int(unscored[0])
        notes.append(
            f"NaN for {len(unscored):,} of {counted(len(index), 'row')}. Row {index[first]}: {result.notes[first]}"
        )
    _warn(notes)
    frames = {
        name: pd.DataFrame(result.parts[at], index, list(explainer.headings)) for name, at in explainer.shown.items()
    }
    frame = pd.concat(frames, axis=1) if len(frames) > 1 else next(iter(frames.values()))
    frame.attrs = {"base": explainer.against, "exact": explainer.is_exact}
    if explainer.model.gives_classes and len(frames) == 1:
        frame.attrs["class"] = next(iter(frames))
    return frame


def compared_frame(
    models: Mapping[str, Predictor] | Iterable[Predictor], table: DataTable, settings: Settings
) -> pd.DataFrame:
    listed = list(models.values() if isinstance(models, Mapping) else models) if isinstance(models, Iterable) else []
    if not listed or not all(isinstance(model, Predictor) for model in listed):
        raise Problem("Give the models as a list or a dict of what xlnn.fit or xlnn.load gives.")
    names = list(models) if isinstance(models, Mapping) else [model.name or "" for model in listed]
    if "" in names or len(set(names)) < len(names):
        names = [f"Model {number}" for number in range(1, len(listed) + 1)]
    entrants = [comparing.Entrant(str(name), its.model, its.real_rows) for name, its in zip(names, listed, strict=True)]
    result = comparing.compare(entrants, table, settings)
    _warn(result.notes)
    frame = result.table.set_index("model")
    frame.attrs = {"summary": result.summary}
    return frame


def _warn(notes: Iterable[str]) -> None:
    for note in notes:
        warnings.warn(note, Notice, stacklevel=4)
