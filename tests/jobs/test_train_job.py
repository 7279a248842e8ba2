import io
from contextlib import closing

import numpy as np
import openpyxl
import pandas as pd
import pytest
from support.books import parts, sheet_names
from support.tools import convert, schema_errors

import xlnn as api

SMALL = ("--hidden", "3", "--simulate-rows", "20")


def cells(path, sheet):
    with closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book:
        return [value for row in book[sheet].values for value in row if value is not None]


def test_the_main_job_makes_every_sheet_and_beats_a_line(xlnn, houses, edit):
    houses.to_csv("houses.csv", index=False)
    result = xlnn("train", "houses.csv", "--target", "price")
    kinds = ["Output", "TrainLog", "Simulation", "Formula", "Stored", "Importance"]
    kinds += [f"{part}{kind}" for part in ("Training", "Validation", "Test") for kind in ("Score", "LiftChart")]
    assert set(result["sheets"]) == {"houses", "NN_Setup", *(f"NNP_{kind}" for kind in kinds)}
    assert [part["n"] for part in result["scores"].values()] == [144, 48, 48]
    shown = edit("houses.xlsx")
    assert shown.book.active.title == "NNP_Output"
    line = shown.beside("Linear regression: RMSE", "NNP_Output", 2).value
    assert shown.beside("RMSE", "NNP_ValidationScore").value == result["scores"]["validation"]["rmse"] < 0.6 * line
    assert schema_errors("houses.xlsx") == []
    for sheet in shown.book:
        links = {cell.hyperlink.location.split("!")[0] for row in sheet["A2:H3"] for cell in row if cell.hyperlink}
        assert links == (set() if sheet.title == "houses" else set(result["sheets"]) - {"houses", sheet.title})


@pytest.mark.parametrize("settings", [{"effort": "quick"}, {"method": "backprop", "epochs": 30, "partition": "70/30"}])
def test_every_door_gives_the_same_numbers(xlnn, houses, book, settings):
    fit = api.fit(houses, target="Price", **settings)
    flags = [text for key, value in settings.items() for text in (f"--{key}", value)]
    houses.to_csv("houses.csv", index=False)
    xlnn("setup", book, "--target", "Price", *flags)
    results = [xlnn("run", book), xlnn("train", "houses.csv", "--target", "Price", *flags), xlnn("run", "houses.xlsx")]
    fit.save("saved.xlsx")
    np.testing.assert_allclose(api.load("saved.xlsx").predict(houses), fit.predict(houses), rtol=1e-9)
    for result in *results, xlnn("run", "saved.xlsx"):
        assert result["scores"]["validation"]["rmse"] == pytest.approx(fit.scores.rmse["validation"], rel=1e-9)
    printed = pd.read_csv(io.StringIO(xlnn("predict", book, "houses.csv")))
    assert list(printed) == [*houses, "Prediction: Price", "Note"]
    np.testing.assert_allclose(printed["Prediction: Price"], fit.predict(houses), rtol=1e-9)


def test_a_workbook_saved_by_libreoffice_predicts_and_trains_the_same(xlnn, houses, book):
    first = xlnn("train", book, "--target", "Price", "--effort", "quick")
    resaved = convert(book)
    np.testing.assert_allclose(api.load(resaved).predict(houses), api.load(book).predict(houses), rtol=1e-9)
    second = xlnn("run", resaved)
    assert second["scores"]["test"]["rmse"] == pytest.approx(first["scores"]["test"]["rmse"], rel=1e-3)
    assert sheet_names(resaved) == sheet_names(book)


def test_a_second_run_leaves_no_old_numbers_and_keeps_references(xlnn, book, edit):
    xlnn("train", book, "--target", "Price", *SMALL)
    with edit(book) as user:
        report = user.book.create_sheet("Report")
        report["A1"], report["A3"] = "=NNP_Validation_RMSE", "=NNP_Test_RMSE"
        report["A2"] = f"=NNP_ValidationScore!{user.beside('RMSE', 'NNP_ValidationScore').coordinate}"
        user.set(partition="50/50", simulate_rows=0)
    rmse = xlnn("run", book)["scores"]["validation"]["rmse"]
    assert cells(convert(book), "Report") == [pytest.approx(rmse), pytest.approx(rmse), "n/a"]
    for sheet in "NNP_TestScore", "NNP_TestLiftChart", "NNP_Simulation":
        assert not any(isinstance(value, int | float) and value for value in cells(book, sheet))


def test_sheets_of_the_same_name_from_another_tool_are_left_alone(xlnn, book, edit, houses, lean):
    with edit(book) as user:
        user.book.create_sheet("nnp_output")["A1"] = "theirs"
        user.book.create_sheet("NN_Setup")["A1"] = "mine"
    for result in xlnn("train", book, "--target", "Price", *lean), xlnn("run", book):
        assert result["sheets"][0] == "NNP2_Output"
    assert (cells(book, "nnp_output"), cells(book, "NN_Setup")) == (["theirs"], ["mine"])
    assert edit(book).beside("model", "NN_Setup2").value == "NNP2"
    assert api.load(book).predict(houses).notna().all()


def test_a_users_own_name_moves_the_prefix(xlnn, book, edit, lean):
    with edit(book) as user:
        user.book.defined_names.add(openpyxl.workbook.defined_name.DefinedName("NNP_PREDICT", attr_text="Sales!$A$1"))
    result = xlnn("train", book, "--target", "Price", *lean)
    assert any("NNP2_" in note for note in result["notes"])
    assert openpyxl.load_workbook(book).defined_names["NNP_PREDICT"].attr_text == "Sales!$A$1"


def test_several_models_live_in_one_workbook(xlnn, book, houses, lean):
    xlnn("train", book, "--target", "Price", "--model", "A", *lean)
    xlnn("train", book, "--target", "Size", "--model", "B", *lean)
    assert (api.load(book, "a").targets, api.load(book, "B").targets) == (["Price"], ["Size"])
    assert "Prediction: Size" in xlnn("predict", book, book)
    assert "A, B" in xlnn("predict", book, book, "--model", "C", status=2)


def test_a_data_sheet_is_reused_and_never_overwritten(xlnn, houses, lean):
    houses.to_csv("h.csv", index=False)
    xlnn("setup", "h.csv")
    assert "h" not in xlnn("setup", "h.csv")["sheets"]
    houses.head(100).to_csv("h.csv", index=False)
    result = xlnn("train", "h.csv", "--target", "Price", *lean)
    assert "h (2)" in result["sheets"]
    assert result["scores"]["training"]["n"] == 60
    pd.testing.assert_frame_equal(pd.read_excel("h.xlsx", "h", engine="openpyxl"), houses)


def test_out_leaves_the_original_as_it_was(xlnn, book, lean):
    before = book.read_bytes()
    for _ in range(2):
        xlnn("train", book, "--target", "Price", "--out", "copy.xlsx", *lean)
    assert book.read_bytes() == before
    assert "NNP_Output" in sheet_names(book.with_name("copy.xlsx"))


def test_targets_from_a_second_file(xlnn, houses, lean):
    houses[["Size", "Garage"]].to_csv("x.txt", sep="\t", index=False, header=False)
    houses.Price.to_csv("y.txt", index=False, header=False)
    first = xlnn("train", "x.txt", "--targets-from", "y.txt", *lean)
    assert xlnn("run", "x.xlsx")["scores"] == first["scores"]
    houses.Price[1:].to_csv("y.txt", index=False, header=False)
    assert "240 rows, and the targets have 239" in xlnn("train", "x.txt", "--targets-from", "y.txt", status=2)


def test_a_queue_goes_on_after_a_bad_book(xlnn, book, tmp_path, lean):
    xlnn("setup", book, "--target", "Price", *lean)
    (tmp_path / "bad.xlsx").write_text("not a workbook")
    assert xlnn("run", "bad.xlsx", book, status=2).startswith("bad.xlsx: ")
    assert "NNP_Output" in sheet_names(book)


def test_refit_stores_another_model_and_says_so(xlnn, book, houses, lean):
    plain = xlnn("train", book, "--target", "Price", *lean)
    before = api.load(book).predict(houses)
    refitted = xlnn("run", book, "--refit")
    assert refitted["scores"] == plain["scores"]
    assert any("all 240 rows" in note for note in refitted["notes"])
    error = [np.abs(predicted - houses.Price).mean() for predicted in (api.load(book).predict(houses), before)]
    assert error[0] != error[1]


def test_weights_go_out_and_come_back(xlnn, book, houses, lean):
    first = xlnn("train", book, "--target", "Price", *lean)
    xlnn("export", book, "--to", "weights", "--out", "weights.csv")
    for source in "stored", "weights.csv":
        again = xlnn("run", book, "--start-from", source, "--epochs", "0")
        assert again["scores"]["test"]["rmse"] == pytest.approx(first["scores"]["test"]["rmse"], rel=1e-9)


def test_a_failed_run_changes_nothing(xlnn, tmp_path):
    pd.DataFrame({"x": range(1, 51), "y": 1e6 * np.arange(1, 51)}).to_csv("line.csv", index=False)
    wild = ["--method", "backprop", "--learning-rate", "10", "--rescale", "none", "--rescale-target", "none"]
    assert "diverged" in xlnn("train", "line.csv", "--target", "y", *wild, status=2)
    assert [file.name for file in tmp_path.iterdir()] == ["line.csv"]


@pytest.mark.parametrize(
    ("rows", "flags"),
    [
        ([(1, 2), (2, 5)], ["--partition", "none"]),
        ([(n, n * n) for n in range(5)], []),
        ([(n, 7) for n in range(30)], []),
    ],
    ids=["two rows", "one validation row", "constant target"],
)
def test_tiny_and_constant_tables_show_no_nan(xlnn, rows, flags):
    pd.DataFrame(rows, columns=["x", "y"]).to_csv("t.csv", index=False)
    result = xlnn("train", "t.csv", "--target", "y", *flags)
    assert result["scores"]["validation"]["r2"] is None
    shown = [str(value) for sheet in result["sheets"] for value in cells("t.xlsx", sheet)]
    assert not [
        text for text in shown if {"nan", "inf"} & set(text.lower().replace("(", " ").replace(")", " ").split())
    ]
    assert not {"#DIV/0!", "#NUM!", "#VALUE!"} & set(shown)


@pytest.mark.parametrize(("flags", "mark"), [(SMALL, "kept"), ((), "Finished model")])
def test_the_log_agrees_with_the_score_sheet(xlnn, flags, mark):
    x = np.linspace(0, 6, 200)
    pd.DataFrame({"x": x, "y": np.sin(x) + np.random.default_rng(0).normal(0, 0.1, 200)}).to_csv("s.csv", index=False)
    scores = xlnn("train", "s.csv", "--target", "y", *flags)["scores"]
    log = list(openpyxl.load_workbook("s.xlsx")["NNP_TrainLog"].values)
    kept = next(row for row in log if mark in row)
    assert kept[1:3] == pytest.approx([scores["training"]["mse"], scores["validation"]["mse"]])
    assert any("Training MSE" in row for row in log)


def test_awkward_headings_and_levels_stay_text_on_every_sheet(xlnn, houses):
    awkward = ["=1+1", "</script>", 'a"b', "x[1]", "50%* Größe!A1"]
    frame = houses.set_axis(awkward, axis=1).replace({"Ash": "=1+1", "Birch": "</script>"})
    frame.to_csv("odd.csv", index=False)
    xlnn("train", "odd.csv", "--target", awkward[-1], "--effort", "quick")
    assert schema_errors("odd.xlsx") == []
    assert not any(b"<f>1+1</f>" in part for part in parts("odd.xlsx").values())
    assert xlnn("run", "odd.xlsx")["sheets"].count("NN_Setup") == 0
    assert api.load("odd.xlsx").inputs == awkward[:-1]


def test_several_targets_keep_their_places_and_numbers_in_a_second_run(xlnn, book):
    first = xlnn("train", book, "--target", "Price,Size", "--effort", "quick", "--simulate-rows", "0")
    second = xlnn("run", book)
    assert list(first["scores_by_target"].items()) == list(second["scores_by_target"].items())
