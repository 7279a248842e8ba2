"""A file that is written whole. It takes the place of the user's own only with the setting overwrite."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from xlnn.hosts.file import saving
from xlnn.problems import CannotSave, Problem


def check_path(path: Path) -> None:
    """Refuses a name that leads nowhere, such as a loop of links."""
    try:
        with suppress(FileNotFoundError, NotADirectoryError):
            path.stat()
    except OSError as error:
        raise CannotSave(f"xlnn cannot save as {path}: {error.strerror}. Choose another name.") from None


def check_output(path: Path, overwrite: bool, is_own: Callable[[Path], bool] | None = None) -> None:
    """`is_own` tells xlnn's earlier output, which may be replaced, from somebody's work."""
    check_path(path)
    with saving.minding_the_disk(path):
        saving.check_replaceable(path.resolve())
        if not overwrite and path.exists() and path.stat().st_size and not (is_own and is_own(path)):
            raise CannotSave(
                f"{path} exists already, and may hold somebody's work. Choose another name, or use overwrite."
            )


def check_text_name(path: Path, *inputs: Path) -> None:
    """Not even overwrite lets a text file replace a workbook or one of the job's inputs."""
    check_path(path)
    if any(name.suffix.lower().startswith((".xl", ".ods")) for name in (path, path.resolve())):
        raise Problem(f"The result is a text file, so it cannot be saved as {path.name}. Give it another ending.")
    check_is_no_input(path, *inputs)


def check_is_no_input(path: Path, *inputs: Path) -> None:
    check_path(path)
    if path.exists() and any(source.exists() and path.samefile(source) for source in inputs):
        raise Problem(f"Saving as {path.name} would overwrite the data. Choose another name.")


@contextmanager
def output_file(
    path: Path, overwrite: bool, is_own: Callable[[Path], bool] | None = None, mode: int = 0o666
) -> Iterator[IO[bytes]]:
    """Takes the place of `path` once it is whole."""
    check_path(path)
    real = path.resolve()
    with saving.minding_the_disk(path), saving.turn_to_save(real):
        as_of = saving.version(real)
        check_output(path, overwrite, is_own)
        try:
            with saving.replacing(real, as_of, mode) as file:
                yield file
        except saving.ChangedMeanwhile:
            raise Problem(f"Another program saved {path.name} meanwhile, so it was left alone. Try again.") from None


@contextmanager
def fresh_workbook(path: Path, overwrite: bool) -> Iterator[Path]:
    """Gives a free path of the same name. The workbook that the block saves there takes the place of `path`."""
    check_output(path, overwrite)
    with TemporaryDirectory() as folder:
        yield (draft := Path(folder, path.name))
        with output_file(path, overwrite, mode=draft.stat().st_mode & 0o666) as file:
            file.write(draft.read_bytes())
