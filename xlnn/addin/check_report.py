"""The file that a user sends to report a fault: versions and the check's steps, and nothing from their workbooks."""

import platform
import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, requires, version
from pathlib import Path

from xlnn.jobs.output_file import output_file

_TITLE = "xlnn add-in check"


def default_report() -> Path:
    return Path.home() / "xlnn check.txt"


def write_report(out: Path, steps: Sequence[str], overwrite: bool) -> None:
    system = f"{platform.platform()}, Python {sys.version}"
    text = "\n".join([_TITLE, "", *steps, "", system, *_versions(), ""])
    # The user's folder holds their name. An error's text may show it with every backslash doubled.
    home = r"[\\/]+".join(map(re.escape, re.split(r"[\\/]", str(Path.home()))))
    with output_file(out, overwrite, _is_report) as file:
        file.write(re.sub(home, "~", text, flags=re.IGNORECASE).encode(errors="replace"))


def _versions() -> list[str]:
    needed = [line for package in ("xlnn", "xlwings") for line in requires(package) or () if "extra ==" not in line]
    found = []
    for name in ["xlnn", *sorted({re.split(r"[^\w.-]", line)[0] for line in needed})]:
        with suppress(PackageNotFoundError):
            found.append(f"{name} {version(name)}")
    return found


def _is_report(path: Path) -> bool:
    with path.open("rb") as file:
        return file.readline(100).strip() == _TITLE.encode()
