"""Train: read the table, fit a model to it, and write the result sheets."""

import time
from collections.abc import Mapping

from xlnn.hosts.host import Host
from xlnn.jobs import Outcome
from xlnn.jobs.before_training import check_and_read
from xlnn.jobs.training_results import publish_fit
from xlnn.jobs.workspace import Imported, Workspace
from xlnn.progress import stage
from xlnn.training.fit import fit_dataset


def train(host: Host, given: Mapping[str, object], imported: Imported | None = None) -> Outcome:
    """Set up, then run."""
    return _train(Workspace(host, given, imported, setting_up=True))


def run(host: Host, given: Mapping[str, object]) -> Outcome:
    return _train(Workspace(host, given))


def finalize(host: Host, given: Mapping[str, object]) -> Outcome:
    """Run, and store the model that has learned from all rows. NN_Setup keeps that choice."""
    return run(host, {**given, "refit": True})


def _train(work: Workspace) -> Outcome:
    began = time.perf_counter()
    work.host.progress(0, "Reading the table")
    new_data, start = check_and_read(work)
    seconds = {"Reading": time.perf_counter() - began}

    fitted = fit_dataset(work.dataset, work.settings, start, stage(work.host.progress, 0.02, 0.9))

    return publish_fit(work, fitted, {"method": fitted.settings.method}, new_data, seconds)
