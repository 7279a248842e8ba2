"""Set Up and Train."""

import time
from collections.abc import Mapping, Sequence

from xlnn import limits
from xlnn.analysis.scores import partition_scores
from xlnn.analysis.six_sigma import limits_of
from xlnn.arrays import Floats
from xlnn.data.dataset import PARTITIONS
from xlnn.hosts.host import Host
from xlnn.jobs import Outcome
from xlnn.jobs.score import new_score_sheet_for, read_new_data
from xlnn.jobs.simulate import check_simulation, simulation_sheet_for
from xlnn.jobs.workspace import Imported, Workspace
from xlnn.jobs.workspace.flags import saved_notes
from xlnn.jobs.workspace.sheet_names import own_sheets
from xlnn.jobs.workspace.source import start_at
from xlnn.model import Model
from xlnn.problems import Problems
from xlnn.progress import stage
from xlnn.reading.table import DataTable
from xlnn.report.catalogue import OF_THE_DATA, RESULTS
from xlnn.report.render.blocks import Sheet, Text
from xlnn.report.results.output import output_sheet
from xlnn.report.results.scores import score_sheets, vacant_score_sheet
from xlnn.report.results.train_log import train_log_sheet
from xlnn.report.stored.calculator import typical_row
from xlnn.report.stored.model_sheets import model_sheets
from xlnn.training.fit import Fitted, fit_dataset

_MOST_DETAILS = limits.SHEET_ROWS - 200
"""The rest of a score sheet stands above its details."""


def setup(host: Host, given: Mapping[str, object], imported: Imported | None = None) -> Outcome:
    work = Workspace(host, given, imported, setting_up=True)
    sheet = work.setup_sheet()
    summary = f"{sheet.name} lists the table's columns. Check their roles, with output for the one to predict."
    return work.publish([sheet], work.table.notes, {"roles": work.setup().roles}, [summary])


def train(host: Host, given: Mapping[str, object], imported: Imported | None = None) -> Outcome:
    """Set up, then run."""
    return _train(Workspace(host, given, imported, setting_up=True))


def run(host: Host, given: Mapping[str, object], imported: Imported | None = None) -> Outcome:
    return _train(Workspace(host, given, imported))


def _train(work: Workspace) -> Outcome:
    began = time.perf_counter()
    work.host.progress(0, "Reading the table")
    dataset, settings = work.dataset, work.settings
    new_data, start = _ready(work)
    reading = time.perf_counter() - began

    fitted = fit_dataset(dataset, settings, start, stage(work.host.progress, 0.02, 0.9))

    # A setup sheet that is up to date stays exactly as the user left it.
    used = {"method": fitted.settings.method}
    dialog = None if work.has_setup and work.setup(used).says_the_same(work.saved) else work.setup_sheet(used)
    work.notes += saved_notes(work.flags, work.saved, settings, work.setup_name, unseen=work.setting_up)
    return publish_fit(work, fitted, dialog, new_data, {"Reading": reading})


def publish_fit(
    work: Workspace,
    fitted: Fitted,
    dialog: Sheet | None,
    new_data: DataTable | None = None,
    seconds: Mapping[str, float] = {},
) -> Outcome:
    """Score the model, and write its sheets and the setup sheet `dialog`."""
    began = time.perf_counter()
    work.host.progress(0.9, "Scoring")
    dataset, settings, model = fitted.dataset, fitted.settings, fitted.model
    notes = [*work.notes, *dataset.notes, *fitted.notes]
    sheets = [train_log_sheet(fitted), *score_sheets(fitted, work.earlier)]
    sheets += model_sheets(model, settings.model, typical_row(model, dataset.x[dataset.parts["training"]]))
    extras = [] if new_data is None else [new_score_sheet_for(new_data, model, settings)]
    extras += [simulation_sheet_for(dataset, model, settings, work.earlier)] if settings.simulate_rows else []
    for sheet, its_notes in extras:
        sheets.append(sheet)
        notes += its_notes
    notes = list(dict.fromkeys(notes))
    seconds = {**seconds, "Training": fitted.seconds, "Scoring": time.perf_counter() - began}
    output, verdict = output_sheet(fitted, notes, seconds)
    sheets = [output, *sheets, *filter(None, [dialog])]
    verdict = [*verdict, *[fitted.trained.stopped] * fitted.trained.interrupted]
    return work.publish([*sheets, *_emptied(work, fitted, sheets)], notes, _figures(fitted), verdict)


def _ready(work: Workspace) -> tuple[DataTable | None, Model | Floats | None]:
    """The new rows and the model or weights to start from. Raises now what would come only after a long training."""
    dataset, settings, source = work.dataset, work.settings, work.settings.start_from
    start: Model | Floats | None = None
    with Problems() as problems:
        with problems.noting():
            check_simulation(dataset, settings, work.host)
        with problems.noting():
            limits_of(settings)
        for partition, rows in dataset.parts.items():
            if len(rows) > _MOST_DETAILS and getattr(settings, f"{partition}_detailed"):
                problems.add(
                    f"A score sheet has room for {_MOST_DETAILS:,} rows, and there are {len(rows):,} {partition} rows. "
                    f"Turn {partition}_detailed off, or use another partition."
                )
        with problems.noting():
            if source:
                start = work.model if source.casefold() == "stored" else start_at(work.host, source, settings.sheet)
        return read_new_data(work, dataset.inputs), start


def _emptied(work: Workspace, fitted: Fitted, made: Sequence[Sheet]) -> list[Sheet]:
    """The earlier model's sheets that this run does not make. They stay, empty, for whatever points at them."""
    prefix, targets = fitted.settings.model, [target.name for target in fitted.dataset.targets]
    left = own_sheets(work.host).keys() - {sheet.name.casefold() for sheet in made}
    why = "This sheet was about an earlier model, and the last training did not make it."
    sheets = []
    for kind, label in RESULTS.items():
        if f"{prefix}_{kind}".casefold() in left and kind not in OF_THE_DATA:
            partition = kind.removesuffix("Score").lower()
            if partition in PARTITIONS:
                sheets.append(vacant_score_sheet(prefix, partition, targets, why))
            else:
                sheets.append(Sheet(f"{prefix}_{kind}", label, [Text(f"{why} Make it again, or delete it.")]))
    return sheets


def _figures(fitted: Fitted) -> dict[str, object]:
    """`scores` are those of the first target."""
    scores = {
        target: {partition: figures._asdict() for partition, figures in parts.items()}
        for target, parts in partition_scores(fitted.dataset, fitted.predicted).items()
    }
    facts = {"model": fitted.settings.model, "method": fitted.settings.method, "seed": fitted.seed}
    facts["interrupted"] = fitted.trained.interrupted
    return {"scores": next(iter(scores.values())), "scores_by_target": scores, **facts}
