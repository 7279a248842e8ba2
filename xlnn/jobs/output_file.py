"""A text file that a job writes beside a workbook."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from xlnn.hosts.file import saving
from xlnn.problems import Problem


@contextmanager
def output_file(path: Path, *inputs: Path) -> Iterator[IO[bytes]]:
    """Takes the place of `path` once it is whole, but never that of a workbook or of one of the job's inputs."""
    if path.suffix.lower().startswith((".xl", ".ods")):
        raise Problem(f"The result is a text file, so it cannot be saved as {path.name}. Give it another ending.")
    if path.exists() and any(path.samefile(source) for source in inputs):
        raise Problem(f"Saving as {path.name} would overwrite the data. Choose another name.")
    path = path.resolve()
    with saving.minding_the_disk(path), saving.turn_to_save(path):
        saving.check_replaceable(path)
        try:
            with saving.replacing(path, saving.version(path), 0o666) as file:
                yield file
        except saving.ChangedMeanwhile:
            raise Problem(f"Another program saved {path.name} meanwhile, so it was left alone. Try again.") from None
