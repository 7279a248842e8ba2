"""No command or call replaces a file of the user's unasked, and an export says what it reveals."""

import os
import sys
from pathlib import Path

import pandas as pd
import pytest
from support.books import sheet_names

import xlnn as api
from xlnn.export import SUFFIXES

pytestmark = pytest.mark.filterwarnings("ignore::xlnn.Notice")
WRITERS = {
    "predict book.xlsx book.xlsx": ".csv",
    **{f"export book.xlsx --to {name}": suffix for name, suffix in SUFFIXES.items()},
    **dict.fromkeys(["run book.xlsx", "train book.xlsx", "setup book.xlsx", "example parity"], ".xlsx"),
    "addin build": ".xlam",
}
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs links, and any bytes in a file's name")


@pytest.fixture
def trained(xlnn, ready):
    xlnn("run", ready)
    return ready


def test_the_users_file_is_replaced_only_with_overwrite(xlnn, trained, houses):
    for command, suffix in WRITERS.items():
        mine = Path(f"mine{suffix}")
        if suffix == ".xlsx":
            houses.to_excel(mine, sheet_name="Mine")
        else:
            houses.to_csv(mine)
        before = mine.read_bytes()
        assert "overwrite" in xlnn(*command.split(), "--out", mine, status=2)
        assert mine.read_bytes() == before
        xlnn(*command.split(), "--out", mine, "--overwrite")
        assert before[:200] not in mine.read_bytes()
        assert suffix != ".xlsx" or "Mine" not in sheet_names(mine)
        if not command.startswith("example"):
            xlnn(*command.split(), "--out", mine)


def test_an_output_that_the_user_has_worked_on_is_theirs(xlnn, trained):
    export, predict = (
        ("export", trained, "--to", "python", "--out", "m.py"),
        ("predict", trained, trained, "--out", "p.csv"),
    )
    xlnn(*export)
    written = Path("m.py").read_text()
    for edited in written + "print(1)\n", "import os\n" + written:
        Path("m.py").write_text(edited)
        assert "overwrite" in xlnn(*export, status=2)
    xlnn(*predict)
    pd.read_csv("p.csv").assign(Offer=1).to_csv("p.csv", index=False)
    assert "overwrite" in xlnn(*predict, status=2)
    assert "the data" in xlnn("predict", trained, "p.csv", "--out", "p.csv", "--overwrite", status=2)


def test_python_keeps_the_same_rule(trained, houses):
    model = api.load(trained)
    calls = {
        "mine.js": lambda **more: model.export("js", "mine.js", **more),
        "model.xlsx": lambda **more: model.export("workbook", "model.xlsx", **more),
        "copy.xlsx": lambda **more: api.run(trained, "copy.xlsx", **more),
    }
    for name, call in calls.items():
        houses.to_excel(name, engine="openpyxl") if name.endswith("xlsx") else Path(name).write_text("mine")
        before = Path(name).read_bytes()
        with pytest.raises(api.Problem, match="exists already"):
            call()
        assert Path(name).read_bytes() == before
        call(overwrite=True)
        call()
        assert Path(name).read_bytes() != before


def test_an_export_says_what_it_reveals(xlnn, trained):
    words = r"column names Size, Age, Town, Garage and Price; every level of Town \(3 levels\); the range .* Size, Age"
    with pytest.warns(api.Notice, match=words) as warned:
        api.load(trained).export("js")
    assert str(warned[0].message) in xlnn("export", trained, "--to", "js", "--out", "m.js")


@on_linux
def test_a_loop_of_links_gets_a_message(xlnn, trained, houses):
    for suffix in set(WRITERS.values()):
        Path(f"loop{suffix}").symlink_to(f"loop{suffix}")
    for command, suffix in WRITERS.items():
        for out in f"loop{suffix}", f"loop{suffix}/in{suffix}":
            assert "links" in xlnn(*command.split(), "--out", out, status=2)
    for arguments in ("run", "loop.xlsx", "--out", "new.xlsx"), ("train", "loop.csv", "--out", "new.xlsx"):
        assert "loop" in xlnn(*arguments, status=2)
    with pytest.raises(api.Problem, match="links"):
        api.fit(houses, "Price", hidden=0).save("loop.xlsx")


@on_linux
def test_a_file_name_that_is_not_utf8(xlnn, trained, houses, lean):
    odd = os.fsdecode(b"gr\xf6\xdfe")
    houses.to_csv(f"{odd}.csv", index=False)
    assert "gr__e" in xlnn("train", f"{odd}.csv", "--target", "Price", *lean)["sheets"]
    assert xlnn("run", f"{odd}.xlsx", "--out", f"{odd}2.xlsx")["scores"]
    assert xlnn("predict", f"{odd}.xlsx", f"{odd}.csv").count("\n") == 241
    assert "not UTF-8" in xlnn("run", trained, "--new-data", f"{odd}.csv", status=2)
    houses[["Price"]].add_prefix("Next ").to_csv(f"{odd}y.csv", index=False)
    assert xlnn("train", trained, "--targets-from", f"{odd}y.csv")["scores"]
