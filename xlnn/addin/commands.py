"""`xlnn addin build | install | remove | check`. Each gives the text to print, or raises Problem."""

import json
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from xlnn.addin.check_report import write_report
from xlnn.addin.package import addin_bytes, is_addin
from xlnn.addin.systems import IMPORTS, System, mac_log, own_folder, python_command, this_system
from xlnn.jobs.output_file import output_file
from xlnn.problems import Problem, Problems

if TYPE_CHECKING:
    import xlwings

_AGAIN = "Close Excel and install xlnn again: double-click Install xlnn, or run  xlnn addin install."


def build(out: Path, overwrite: bool = False) -> str:
    if out.suffix.lower() != ".xlam":
        raise Problem(
            f"Excel loads an add-in only from a file that ends in .xlam. Use --out {out.stem or 'xlnn'}.xlam."
        )
    with output_file(out, overwrite, is_addin) as file:
        file.write(addin_bytes())
    return f"Built {out}. It finds its Python once  xlnn addin install  has run for the user."


def install() -> str:
    system = this_system()
    with _using_files():
        contents = {system.addin: addin_bytes(), system.starter: system.starter_bytes()}
        made = {folder for file in [*contents, _receipt()] for folder in file.parents if not folder.exists()}
        contents = {_receipt(): json.dumps(sorted(map(str, made | _made_folders()))).encode(), **contents}
        for file, content in contents.items():
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content)
    return (
        f"Installed {system.addin}, for the Python at {sys.executable}.\n"
        "Restart Excel, and look for the Neural Net tab. Its Check button tries it all in a minute."
    )


def remove() -> str:
    system = this_system()
    with _using_files():
        present = [file for file in (system.addin, system.starter, mac_log(), _receipt()) if file.exists()]
        if not present:
            return "The add-in is not installed. There was nothing to remove."
        made = _made_folders()
        for file in present:
            file.unlink()
    for folder in sorted(made, reverse=True):
        # A folder that holds anything else by now stays.
        with suppress(OSError):
            folder.rmdir()
    return "Removed the add-in. Its tab is gone when Excel next starts; your workbooks keep their models."


def check(report: Path | None = None, overwrite: bool = False, app: "xlwings.App | None" = None) -> str:
    """`app` is the Excel whose Check button was pressed. The `report` is written whether or not a step fails."""
    lines: list[str] = []
    failed = False
    try:
        for step in _steps(this_system(), app):
            lines.append(f"ok  {step}")
        lines.append("The add-in works.")
    except Problem as problem:
        lines.append(str(problem))
        failed = True
    if report:
        write_report(report, lines, overwrite)
        lines.append(f"To report a fault, send {report}. It holds versions and these lines, and none of your data.")
    if failed:
        raise Problem("\n".join(lines))
    return "\n".join(lines)


def _steps(system: System, app: "xlwings.App | None") -> Iterator[str]:
    with Problems() as problems:
        with problems.noting(), _using_files():
            _check_files(system)
        with problems.noting():
            _check_python()
    yield f"{system.addin} is installed and up to date."
    yield f"{sys.executable} imports xlnn."
    from xlnn.addin import proof

    yield from proof.prove_from_outside() if app is None else proof.prove_from_button(app)


def _check_files(system: System) -> None:
    starter = system.starter_bytes()
    for file in (system.addin, system.starter):
        if not file.is_file():
            raise Problem(f"{file} is missing. {_AGAIN}")
    if system.starter.read_bytes() != starter:
        raise Problem(f"The add-in is set to start another Python than this one, {sys.executable}. {_AGAIN}")
    if system.addin.read_bytes() != addin_bytes():
        raise Problem(f"xlnn or xlwings has changed since {system.addin} was installed. {_AGAIN}")


def _check_python() -> None:
    done = subprocess.run(python_command(*IMPORTS), capture_output=True, text=True, errors="replace", check=False)
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2]
        raise Problem(
            f"{sys.executable} cannot import xlnn when it is started as Excel starts it, without PYTHONPATH: {cause}. "
            "Install xlnn into that Python with pip."
        )


def _receipt() -> Path:
    return own_folder() / "made-folders.json"


def _made_folders() -> set[Path]:
    """The folders that were not there before the first install."""
    return set(map(Path, json.loads(_receipt().read_bytes()))) if _receipt().exists() else set()


@contextmanager
def _using_files() -> Iterator[None]:
    try:
        yield
    except PermissionError as error:
        raise Problem(
            f"Access to {error.filename} was refused. Close Excel, which locks an add-in that it has loaded, and try "
            "again. On a Mac, allow the terminal to reach other apps' data when it asks."
        ) from None
    except OSError as error:
        raise Problem(f"Could not use {error.filename}: {error.strerror}. Mend that and try again.") from None
