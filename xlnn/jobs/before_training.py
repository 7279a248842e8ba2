"""What Train reads and checks first, so that no problem comes only after a long training."""

from xlnn import limits
from xlnn.analysis.six_sigma import limits_of
from xlnn.arrays import Floats
from xlnn.jobs.score import read_new_data
from xlnn.jobs.simulate import check_simulation
from xlnn.jobs.workspace import Workspace
from xlnn.jobs.workspace.source import start_at
from xlnn.model import Model
from xlnn.problems import Problems
from xlnn.reading.table import DataTable

_MOST_DETAILS = limits.SHEET_ROWS - 200 - 2 * limits.CLASSES
"""The rest of a score sheet stands above its details."""


def check_and_read(work: Workspace) -> tuple[DataTable | None, Model | Floats | None]:
    """The new rows and the model or weights to start from."""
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
