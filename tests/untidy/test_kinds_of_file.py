"""Merged cells, files that are read but not written to, and odd names."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.untidy import HEADINGS, RECORDS, TABLE, text_file, workbook

SORTED = [HEADINGS, *sorted(RECORDS, key=lambda row: row[0])]


def merge_towns(sheet):
    towns = [row[0] for row in SORTED]
    for town in set(towns[1:]):
        first = towns.index(town) + 1
        sheet.merge_cells(f"A{first}:A{first + towns.count(town) - 1}")


def test_a_label_merged_down_holds_for_each_row(command):
    clean = command.train(plain := text_file(SORTED))
    assert command.train(merged := workbook(SORTED, merge_towns))["scores"] == clean["scores"]
    assert command.predict(merged) == command.predict(plain)


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice writes these files")
@pytest.mark.parametrize("ending", ["xls", "ods"])
def test_another_kind_of_workbook_gives_a_new_one(command, tmp_path, ending):
    clean = command.train(plain := workbook(SORTED, merge_towns, "plain.xlsx"))
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    subprocess.run(["soffice", profile, "--convert-to", ending, plain], check=True, capture_output=True)
    file = Path(plain).with_suffix(f".{ending}").rename(f"sales.{ending}")
    before = file.read_bytes()
    assert command.train(file, "--sheet", "Sheet")["scores"] == clean["scores"] == command.run()["scores"]
    assert command.predict(file) == command.predict(plain)
    command("setup", file, "--target", "Price")
    assert (Path("sales.xlsx").exists(), file.read_bytes()) == (True, before)


@pytest.mark.parametrize("ending", ["xls", "xlsb", "ods"])
def test_a_file_that_is_not_what_its_ending_says(command, ending):
    assert "is not what its ending says" in command.train(text_file(TABLE, f"sales.{ending}"), status=2)


@pytest.mark.parametrize("ending", ["data", "dat", "tab"])
def test_other_endings_of_text_files(command, ending):
    assert command.train(text_file(TABLE, f"sales.{ending}"))["scores"] == command.train(text_file(TABLE))["scores"]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have no such names")
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_file_name_that_is_not_text(command, encoding):
    file = text_file(TABLE, os.fsdecode(b"caf\xe9.csv"), encoding)
    assert command.train(file)["scores"] == command.run()["scores"]


@pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege")
def test_an_output_on_a_loop_of_links(command):
    Path("loop.xlsx").symlink_to("loop.xlsx")
    assert "another name" in command("train", text_file(TABLE), "--target", "Price", "--out", "loop.xlsx", status=2)


def test_predictions_that_the_user_typed_into_are_not_replaced(command):
    command.train(file := text_file(TABLE))
    predict = "predict", command.book, file, "--out", (out := Path("out.csv"))
    command(*predict)
    command(*predict)
    out.write_bytes(edited := out.read_bytes().replace(b"Ash", b"Oak", 1))
    assert "overwrite" in command(*predict, status=2)
    assert out.read_bytes() == edited
