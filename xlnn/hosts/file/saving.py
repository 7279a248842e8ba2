"""Replacing a file in one step, so that it is whole at every moment."""

import hashlib
import os
import secrets
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

from xlnn.problems import CannotSave

_TEMPORARY = ".xlnn-{}-{}.tmp"


class ChangedMeanwhile(Exception):
    """Another program saved the file after it was read for this save."""


def check_replaceable(path: Path) -> None:
    """`path` has its links followed."""
    if path.is_dir():
        raise CannotSave(f"{path} is a folder. Give the name of a file.")
    if not path.parent.is_dir():
        raise CannotSave(f"There is no folder {path.parent} to save {path.name} in. Make it, or choose another.")
    if not _is_writable(path.parent):
        raise CannotSave(f"The folder {path.parent} is read-only. Save in another.")
    if not path.exists():
        return
    if not _is_writable(path):
        raise CannotSave(f"{path.name} is read-only. Make it writable, or save under another name.")
    for program, owner in ("Excel", f"~${path.name}"), ("LibreOffice", f".~lock.{path.name}#"):
        if os.path.lexists(path.with_name(owner)):
            raise CannotSave(
                f"{path.name} is open in {program}. Close it and try again, or save under another name. "
                f"If it is not open anywhere, delete the hidden file {owner} beside it."
            )
    # Windows refuses this while another program has the file open.
    path.open("r+b").close()


def _is_writable(path: Path) -> bool:
    # An administrator may write anything, but the permissions still say what the owner wants. Windows uses a folder's
    # read-only flag for something else.
    allowed = path.stat().st_mode & (stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH) or (os.name == "nt" and path.is_dir())
    return bool(allowed) and os.access(path, os.W_OK)


@contextmanager
def minding_the_disk(path: Path) -> Iterator[None]:
    try:
        yield
    except PermissionError as error:
        raise CannotSave(
            f"{path.name} could not be saved, and is as it was: it is open in another program, or you may not change "
            "it. Close it and try again, or save elsewhere."
        ) from error
    except OSError as error:
        raise CannotSave(
            f"{path.name} could not be saved, and is as it was: {error.strerror or error}. See that the disk has room, "
            "or save elsewhere."
        ) from error


@contextmanager
def turn_to_save(path: Path) -> Iterator[None]:
    """Wait for this user's other runs on the file. The system frees the lock of a run that is killed."""
    from filelock import FileLock

    # Lock files are never deleted, so they are few, and away from the user's folders. On Windows, each user has a
    # temporary folder of their own.
    folder = Path(tempfile.gettempdir(), f"xlnn-{os.getuid()}" if hasattr(os, "getuid") else "xlnn")
    with FileLock(folder / _digest(str(path).lower())[:2]):
        yield


def version(path: Path) -> tuple[int, ...] | None:
    """Differs once the file has been saved again."""
    with suppress(FileNotFoundError):
        status = path.stat()
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return None


@contextmanager
def replacing(path: Path, as_of: tuple[int, ...] | None, mode: int) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` when the block ends, if that is still the version `as_of`.

    `mode` is for a path that does not exist yet.
    """
    for left_by_a_killed_run in path.parent.glob(_TEMPORARY.format(_digest(path.name), "*")):
        with suppress(OSError):
            left_by_a_killed_run.unlink()
    temporary = path.with_name(_TEMPORARY.format(_digest(path.name), secrets.token_hex(4)))
    try:
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, 0o600 if as_of else mode)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if as_of:
            _inherit(path, temporary)
        check_replaceable(path)
        if version(path) != as_of:
            raise ChangedMeanwhile
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
    # The new name reaches the disk with its folder, which Windows does not let a program open.
    with suppress(OSError), ExitStack() as stack:
        folder = os.open(path.parent, os.O_RDONLY)
        stack.callback(os.close, folder)
        os.fsync(folder)


def _inherit(path: Path, temporary: Path) -> None:
    """Owner, group, permissions and access lists, as far as this user and this file system can set them."""
    with suppress(OSError):
        status = path.stat()
        for owner in ((-1, status.st_gid), (status.st_uid, -1)) if hasattr(os, "chown") else ():
            os.chown(temporary, *owner)
    with suppress(OSError):
        shutil.copystat(path, temporary)
    os.utime(temporary)


def _digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:16]
