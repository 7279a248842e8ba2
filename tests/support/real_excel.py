"""Excel itself, through xlwings' own engine, for `pytest tests/live --excel`."""

import pytest
import xlwings as xw

from xlnn.addin.launch import load_xlwings


class _OnlyThese:
    """A test that wants anything else of the stand-in, such as a planted failure or a count of calls, is skipped."""

    def __init__(self, **members):
        vars(self).update(members)

    def __getattr__(self, name):
        if name.startswith("_"):
            raise AttributeError(name)
        pytest.skip(f"only the stand-in for Excel has {name}")

    def __setattr__(self, name, value):
        pytest.skip(f"only the stand-in for Excel has {name}")


def start():
    """An Excel of its own, so that no workbook of the tester's is touched."""
    load_xlwings()
    return xw.App(visible=True, add_book=False)


def in_place_of_calc(app, monkeypatch):
    alerts = []
    monkeypatch.setattr(xw.App, "alert", lambda app, prompt, **how: alerts.append(prompt))
    return _OnlyThese(app=app, excel=_OnlyThese(alerts=alerts), fail=None, imitates=False)
