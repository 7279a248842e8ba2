"""Importance: which inputs the stored model relies on and, if asked, which subsets of them matter."""

from collections.abc import Mapping
from dataclasses import asdict

from xlnn.analysis.studies import importance as analysis
from xlnn.hosts.host import Host
from xlnn.jobs import Outcome
from xlnn.jobs.sheet_made import SheetMade
from xlnn.jobs.uses import FOR_SUBSETS_ALONE, refuse_unused
from xlnn.jobs.workspace import Workspace
from xlnn.jobs.workspace.provenance import of_dataset, of_training
from xlnn.problems import Problem
from xlnn.progress import stage
from xlnn.report.results.importance import Preface, importance_sheet
from xlnn.settings import DECLARED
from xlnn.training.fit import Fitted


def importance(host: Host, given: Mapping[str, object]) -> Outcome:
    work = Workspace(host, given)
    with_subsets = work.chosen.importance != "permutation"
    if not with_subsets:
        refuse_unused("permutation importance", given, DECLARED.keys() - FOR_SUBSETS_ALONE)
    shuffled, compared, notes = None, None, []
    figures: dict[str, object] = {}
    try:
        model = work.model
        shuffled = analysis.importance(
            work.dataset, model, work.settings, stage(host.progress, 0, 0.1 if with_subsets else 1)
        )
    except Problem as problem:
        # Subsets train their own networks, so they need no stored model.
        if not with_subsets:
            raise
        notes.append(f"Permutation importance is left out. {problem}")
    if shuffled:
        figures |= _figures(shuffled)
    above = Preface()
    if with_subsets:
        from xlnn.analysis.studies.subsets import subsets
        from xlnn.report.results.subsets import subsets_preface

        compared = subsets(work.dataset, work.settings, stage(host.progress, 0.1, 1))
        figures |= {"subsets": compared.table.to_dict("records"), "fits": asdict(compared.work)}
        above = subsets_preface(compared)
    parts = [part for part in (compared, shuffled) if part]
    notes = list(dict.fromkeys([*(note for part in parts for note in part.notes), *notes]))
    sheet = importance_sheet(shuffled, above, notes, work.model_name)
    summary = [sentence for part in parts for sentence in part.summary]
    origin = of_training(work.model) if shuffled else of_dataset(work.dataset)
    return work.publish([sheet], [*work.table_notes, *notes], figures, summary, origin)


def brief_importance(fitted: Fitted) -> SheetMade | None:
    """What every training comes with, where it has rows to shuffle."""
    try:
        result = analysis.importance(fitted.dataset, fitted.model, fitted.settings, briefly=True)
    except Problem:
        return None
    brief = (
        "Train takes only a quick look. Press Importance (or use xlnn importance) for steadier figures and all curves."
    )
    sheet = importance_sheet(result, Preface(), [*result.notes, brief], fitted.settings.model)
    return SheetMade(sheet, [], _figures(result), result.summary[:1])


def _figures(result: analysis.Importance) -> dict[str, object]:
    curves = {
        item.name: {"index": values, "columns": result.targets, "data": means.tolist()}
        for item, values, means in result.responses
    }
    return {"importance": result.records, "curves": curves}


def ranked_inputs(host: Host, model: str | None) -> list[tuple[str, float]]:
    """Each input with its share, the most important first, as the sheet would show them. Nothing is written."""
    work = Workspace(host, {"workers": 1} | ({"model": model} if model else {}), writes=False)
    return [(one.input.name, one.share) for one in analysis.importance(work.dataset, work.model, work.settings).ranking]
