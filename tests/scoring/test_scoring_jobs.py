import numpy as np
import openpyxl
import pandas as pd
import pytest
from support.scored import find, fit_line, right_of, saved_values, under

from xlnn.analysis.frames import new_score_frame
from xlnn.analysis.new_scores import score_new_rows
from xlnn.jobs.on_files import run_on_file
from xlnn.problems import Problem
from xlnn.reading.table import frame_table

LINE = {"target": "Price", "sheet": "Houses", "hidden": 0, "epochs": 5, "simulate_rows": 30}


@pytest.fixture
def new(houses):
    rows = (
        houses.assign(Price=houses.Price + 1)
        .iloc[10:16, ::-1]
        .astype(object)
        .reset_index(drop=True)
        .assign(Seller=list("uvwxyz"))
    )
    rows.loc[1, "Town"], rows.loc[2, "Size"], rows.loc[3, "Age"], rows.loc[4, "Size"] = "Dale", 900, None, "big"
    return rows


@pytest.fixture
def book(houses, new, tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as writer:
        houses.to_excel(writer, sheet_name="Houses", index=False)
        new.to_excel(writer, sheet_name="Offers", index=False)
        new.drop(columns="Age").to_excel(writer, sheet_name="Short", index=False)
    return tmp_path / "book.xlsx"


def test_new_rows_from_a_sheet_a_range_and_a_file(book, houses, new):
    model, settings = (fitted := fit_line(houses)).model, fitted.settings
    expected = new_score_frame(score_new_rows(model, frame_table(new), settings), model.targets, settings)
    new.drop(columns="Price").to_csv(book.with_name("offers.csv"), index=False)
    places = set()
    for job, given in [
        ("train", LINE | {"new_data": "Offers"}),
        ("score", {"new_data": "Offers!A1:F7"}),
        ("score", {"new_data": "offers.csv"}),
    ]:
        _, outcome = run_on_file(job, book, given)
        assert "2 new rows got no prediction" in " ".join(outcome.notes)
        sheet = saved_values(book)["NNP_NewScore"]
        for heading in ("Prediction: Price", "Lower 90%", "Upper 90%"):
            assert np.array(under(sheet, heading), float) == pytest.approx(expected[heading], nan_ok=True)
        assert under(sheet, "Seller") == list("uvwxyz")
        assert bool(find(sheet, "RMSE")) == (given["new_data"] != "offers.csv")
        places.add(find(sheet, "Prediction: Price")[0].coordinate)
        if find(sheet, "RMSE"):
            errors = (new.Price.astype(float) - expected["Prediction: Price"]).dropna()
            assert right_of(sheet, "RMSE").value == pytest.approx(np.sqrt((errors**2).mean()))
    assert len(places) == 1
    notes = under(sheet, "Note")
    assert notes[0] is None
    assert [words in note for note, words in zip(notes[1:], ["Dale", "outside", "missing", "big"], strict=True)] == [
        True
    ] * 4
    assert expected["Prediction: Price"].isna().tolist() == [False, True, False, False, True, False]
    assert (expected["Lower 90%"] < expected["Upper 90%"]).sum() == 4


def test_simulate_repeats_what_train_made_from_the_stored_model(book):
    run_on_file("train", book, LINE)
    trained = under(saved_values(book)["NNP_Simulation"], "Prediction: Price")
    _, outcome = run_on_file("simulate", book, {"expression": "2*[@Price]"})
    assert outcome.sheets == ["NNP_Simulation"]
    assert under(saved_values(book)["NNP_Simulation"], "Expression") == pytest.approx(2 * np.array(trained))

    run_on_file("simulate", book, {"expression": "[@Price]*Offers!A2", "simulate_rows": 5})
    assert under(openpyxl.load_workbook(book)["NNP_Simulation"], "Expression")[4].endswith("*Offers!A2")
    with pytest.raises(Problem, match="simulate_rows is 0"):
        run_on_file("simulate", book, {"simulate_rows": 0})
    with pytest.raises(Problem, match="no new rows to score"):
        run_on_file("score", book, {})


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"new_data": "Short"}, "no column Age"),
        ({"expression": "[@Prise]"}, "names the column Prise"),
        ({"expression": "SUM([@Price]"}, "not a formula"),
        ({"expression": "SORT([Price])"}, "several values"),
        ({"expression": "Rates!B2"}, "sheet Rates, which this workbook does not have"),
        ({"expression": "[@Town]=Ash"}, "Ash, which is not a defined name"),
        ({"bounds": "Size=900:999"}, "No training row has Size"),
        ({"lower_limit": 2, "upper_limit": 1}, "lower_limit"),
    ],
)
def test_faults_are_reported_before_training(book, monkeypatch, given, message):
    monkeypatch.setattr("xlnn.jobs.train.fit_dataset", lambda *_: pytest.fail("training started"))
    before = book.read_bytes()
    with pytest.raises(Problem, match=message):
        run_on_file("train", book, LINE | given)
    assert book.read_bytes() == before


def test_typed_limits_stay_until_their_setting_or_the_output_changes(book):
    def shown(name):
        sheet = saved_values(book)[name]
        return [right_of(sheet, label).value for label in ("Lower limit", "Upper limit", "Process target")]

    run_on_file("train", book, LINE | {"lower_limit": 50, "upper_limit": 500})
    typed = openpyxl.load_workbook(book)
    for name, label, value in [
        ("NNP_TestScore", "Upper limit", 400),
        ("NNP_TestScore", "Process target", 220),
        ("NNP_Simulation", "Lower limit", None),
    ]:
        right_of(typed[name], label).value = value
    typed.save(book)

    run_on_file("run", book, {})
    assert shown("NNP_TestScore") == [50, 400, 220]
    assert shown("NNP_ValidationScore") == [50, 500, None]
    assert shown("NNP_Simulation") == [None, 500, None]
    sheet = saved_values(book)["NNP_TestScore"]
    assert right_of(sheet, "Cp").value == pytest.approx(350 / 6 / right_of(sheet, "Standard deviation").value)
    run_on_file("run", book, {"upper_limit": 600})
    assert shown("NNP_TestScore") == [50, 600, 220]
    run_on_file("run", book, {"target": "Size"})
    assert shown("NNP_TestScore") == [50, 600, None]


def test_simulate_shows_and_tells_the_best_rows(book):
    run_on_file("train", book, LINE)
    _, outcome = run_on_file("simulate", book, {"expression": 'IF([@Price]>150,[@Size],"")'})
    sheet = saved_values(book)["NNP_Simulation"]
    rows = zip(under(sheet, "Expression"), under(sheet, "Prediction: Price"), strict=False)
    ranked = sorted((size, price) for size, price in rows if price > 150)
    assert under(sheet, "Lowest 1", 2) == list(ranked[0])
    assert under(sheet, "Highest 2", 2) == list(ranked[-2])
    told = outcome.figures["results"]["Expression"]
    assert (told["n"], told["minimum"]) == (len(ranked), ranked[0][0])
    assert f"in {len(ranked)} rows" in outcome.summary[-1]
