"""Export: the stored model as a file for use elsewhere."""

from pathlib import Path

from xlnn.export import EXPORTS
from xlnn.hosts.host import Host
from xlnn.jobs import Outcome
from xlnn.jobs.output_file import output_file
from xlnn.jobs.workspace.sheet_names import stored_model
from xlnn.model import Model
from xlnn.problems import Problem


def export(host: Host, to: str, out: Path, model: str | None = None) -> Outcome:
    export_model(stored_model(host, model), to, out)
    return Outcome([], [f"Saved {out}."])


def export_model(model: Model, to: str, out: Path | None) -> str:
    if to not in EXPORTS:
        raise Problem(f"A model cannot be exported to {to}. Give one of these: {', '.join(EXPORTS)}.")
    text = EXPORTS[to](model)
    if out:
        with output_file(out) as file:
            file.write(text.encode())
    return text
