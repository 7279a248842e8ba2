"""Importance: which inputs the stored model relies on and, if asked, which subsets of them matter."""

from collections.abc import Mapping
from dataclasses import asdict

from xlnn.analysis.studies import importance as analysis
from xlnn.analysis.studies.subsets import subsets
from xlnn.hosts.host import Host
from xlnn.jobs import Outcome
from xlnn.jobs.uses import FOR_SUBSETS_ALONE, refuse_unused
from xlnn.jobs.workspace import Workspace
from xlnn.jobs.workspace.provenance import of_dataset, of_training
from xlnn.problems import Problem
from xlnn.progress import stage
from xlnn.report.results.importance import importance_sheet
from xlnn.settings import DECLARED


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
        figures["importance"] = shuffled.table.to_dict("records")
        figures["curves"] = {name: curve.to_dict("split") for name, curve in shuffled.curves.items()}
    if with_subsets:
        compared = subsets(work.dataset, work.settings, stage(host.progress, 0.1, 1))
        figures |= {"subsets": compared.table.to_dict("records"), "fits": asdict(compared.work)}
    parts = [part for part in (compared, shuffled) if part]
    notes = list(dict.fromkeys([*(note for part in parts for note in part.notes), *notes]))
    sheet = importance_sheet(shuffled, compared, notes, work.model_name)
    summary = [sentence for part in parts for sentence in part.summary]
    origin = of_training(work.model) if shuffled else of_dataset(work.dataset)
    return work.publish([sheet], [*work.table_notes, *notes], figures, summary, origin)


def ranked_inputs(host: Host, model: str | None) -> list[tuple[str, float]]:
    """Each input with its share, the most important first, as the sheet would show them. Nothing is written."""
    work = Workspace(host, {"workers": 1} | ({"model": model} if model else {}), writes=False)
    table = analysis.importance(work.dataset, work.model, work.settings).table
    return list(zip(table["Input"], table["Share"], strict=True))
