"""What Excel starts: `serve CLSID` on Windows, once for each Excel; `press REQUEST` on a Mac, once for each button."""

import atexit
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import xlwings

_EXTRAS = ("matplotlib", "plotly", "polars", "pandas", "PIL")
"""xlwings imports each of these that is installed, for conversions that xlnn does not use."""


def load_xlwings() -> None:
    """Without its extras, and without what it does as Python ends.

    On a Mac, it would run a macro named CleanUp, whosever it is. On Windows, it would kill every Excel that shows no
    workbook.
    """
    hidden = [name for name in _EXTRAS if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        import xlwings  # noqa: F401
    finally:
        for name in hidden:
            del sys.modules[name]
    for name in "xlwings._xlmac", "xlwings._xlwindows":
        if engine := sys.modules.get(name):
            atexit.unregister(engine.cleanup)


def main(action: str, request: str) -> None:
    # Excel's working directory may be a workbook's folder, and worker processes import from theirs.
    os.chdir(sys.prefix)
    load_xlwings()
    import xlwings

    if action == "serve":
        xlwings.serve(request)
    else:
        button, argument, name = request.split("\t", 2)
        book = xlwings.books[name]
        book.set_mock_caller()
        _press_alone(book.app, button, argument)


def _press_alone(app: "xlwings.App", button: str, argument: str) -> None:
    """Excel for Mac does not wait for Python, so a second click could write to the sheets beside the first."""
    from xlnn.addin.ribbon import press
    from xlnn.hosts.live import excel

    with _turn() as granted:
        if granted:
            press(button, argument)
        else:
            excel.alert(app, "xlnn is still busy with the last button. Wait until the status bar is clear.", "info")


def is_busy() -> bool:
    """Whether a button is at work, on a Mac."""
    with _turn() as granted:
        return not granted


@contextmanager
def _turn() -> Iterator[bool]:
    import fcntl

    with Path(__file__).open("rb") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            granted = True
        except BlockingIOError:
            granted = False
        yield granted


if __name__ == "__main__":
    main(*sys.argv[1:])
