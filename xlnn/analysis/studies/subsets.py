"""Which inputs matter, by training on every subset of them (in), or on all the others (out)."""

import math
from dataclasses import dataclass
from itertools import combinations

import pandas as pd

from xlnn.analysis.studies.loss import Loss, pooled_loss
from xlnn.analysis.studies.search import ranked
from xlnn.analysis.studies.study import Work, check_size, start_notes
from xlnn.analysis.studies.topologies import Topology, compare, for_criteria, manual_settings, typical, unstuck
from xlnn.data.dataset import Dataset
from xlnn.problems import Problem
from xlnn.progress import Progress, quiet
from xlnn.reading.labels import counted
from xlnn.settings import Settings


@dataclass(frozen=True)
class Subsets:
    left_out: bool
    loss: Loss
    table: pd.DataFrame
    """A row a subset, the one that matters most first: the lowest SBC when in, and the highest when out."""
    all_inputs: pd.Series
    """The same figures with every input, to compare with."""
    summary: list[str]
    notes: list[str]
    work: Work


def subsets(dataset: Dataset, settings: Settings, progress: Progress = quiet) -> Subsets:
    """A category counts as one input. The test rows play no part."""
    left_out, size, count = settings.importance == "inputs_out", settings.subset_size, len(dataset.inputs)
    if size > count - left_out:
        mend = f"Give subset_size at most {count - left_out}" if count > left_out else "Set importance to permutation"
        raise Problem(
            f"There {'is' if count == 1 else 'are'} {counted(count, 'input')}, too few for subsets of {size}. {mend}."
        )
    check_size(
        (math.comb(count, size) + 1) * settings.subset_runs, "Lower subset_size or subset_runs, or ignore some columns"
    )
    loss, notes = pooled_loss(dataset)
    notes, settings = start_notes(settings) + notes, for_criteria(manual_settings(settings))

    everything = Topology(settings.hidden, tuple(range(count)))
    candidates = {
        chosen: Topology(settings.hidden, tuple(at for at in range(count) if at not in chosen) if left_out else chosen)
        for chosen in combinations(range(count), size)
    }
    distinct = list(dict.fromkeys([*candidates.values(), everything]))
    outcomes, work = compare(dataset, settings, distinct, settings.subset_runs, progress)
    figures = {candidate: typical(unstuck(each), each, loss) for candidate, each in outcomes.items()}
    rows = [
        {"Inputs": ", ".join(dataset.inputs[at].name for at in chosen), **figures[candidate]}
        for chosen, candidate in candidates.items()
    ]
    table = ranked(pd.DataFrame(rows), "SBC", lowest_first=not left_out).drop(columns="Method")
    first = table["Inputs"].iloc[0]
    verdict = (
        f"Leaving out {first} harms the fit most."
        if left_out
        else f"The best fit from {counted(size, 'input')} is from {first}."
    )
    summary = [verdict if table["Rank"].count() else "No subset was finished.", work.sentence]
    return Subsets(left_out, loss, table, pd.Series(figures[everything]), summary, notes + work.notes, work)
