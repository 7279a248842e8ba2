import io
import json
from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pytest
from support.scored import find, right_of, saved_values, under

import xlnn
from xlnn.analysis.new_scores import UNLIKE_NOTE
from xlnn.api.models import Predictor
from xlnn.cli import main
from xlnn.jobs.predict import predict
from xlnn.settings import choose

LINE = {"hidden": 0, "method": "levenberg_marquardt"}


def shops(rows, seed, noise=1.0):
    """Staff goes closely with Area, and Rent has a long tail."""
    rng = np.random.default_rng(seed)
    area = rng.uniform(10, 50, rows)
    frame = pd.DataFrame({"Area": area, "Staff": area / 2 + rng.normal(0, 0.5, rows), "Rent": rng.lognormal(size=rows)})
    frame["Kind"] = rng.choice(["food", "toys", "books"], rows, p=[0.6, 0.3, 0.1])
    return frame.assign(Sales=area + 5 * (frame.Kind == "toys") + noise * rng.standard_t(5, rows)).round(3)


@pytest.fixture(scope="module")
def fit():
    return xlnn.fit(shops(500, 0), "Sales", **LINE)


@pytest.fixture
def book(fit, tmp_path):
    fit.save(tmp_path / "book.xlsx")
    return tmp_path / "book.xlsx"


def scored(book, new):
    new.to_csv(book.with_name("new.csv"), index=False)
    return xlnn.run_job("score", book, new_data="new.csv"), saved_values(book)["NNP_NewScore"]


@pytest.mark.parametrize("rows", [1, 3, 10, 40, 300])
def test_rows_like_the_old_raise_no_alarm(fit, rows):
    verdicts = [fit.check(shops(rows, seed)) for seed in range(1, 41)]
    assert sum(not verdict.holds or bool(verdict.shifted) for verdict in verdicts) <= 1
    assert ("as far as" in str(verdicts[0])) == (rows < 20)


def test_more_error_and_a_bias_are_told_apart(fit):
    noisy, new = fit.check(shops(150, 1, noise=2.5)), shops(150, 1)
    assert noisy.targets["Sales"]["worse"] == ["rmse", "coverage"]
    higher = fit.check(new.assign(Sales=new.Sales + 1))
    assert "bias" in higher.targets["Sales"]["worse"]
    assert (noisy.holds, higher.holds, higher.shifted) == (False, False, [])
    assert "no longer holds" in higher.sentences[0]
    assert "too low, against" in higher.sentences[2]


def test_shifted_inputs_are_named_without_actual_values(fit):
    new = shops(100, 1).drop(columns="Sales")
    verdict = fit.check(new.assign(Rent=new.Rent + 3, Kind="books"))
    assert (verdict.holds, verdict.shifted) == (None, ["Rent", "Kind"])
    assert 'it is "books" in 100% of the rows' in str(verdict)
    assert fit.check(new.assign(Area=30 + 3 * (new.Area - 30))).shifted == ["Area"]
    assert "70% of the rows have a level" in str(fit.check(new.assign(Kind=["pets"] * 70 + ["food"] * 30)))
    assert fit.check(new).shifted == fit.check(new.head(0)).shifted == []


def test_a_later_time_and_new_groups_are_no_shift():
    frame = shops(480, 0).assign(Day=pd.date_range("2020-01-01", periods=480))
    verdict = xlnn.fit(frame.head(400), "Sales", time="Day", **LINE).check(frame.tail(80))
    assert (verdict.holds, verdict.shifted) == (True, [])

    rng = np.random.default_rng(0)
    frame = shops(100, 0).iloc[np.repeat(range(100), 20)].assign(Shop=np.repeat(range(100), 20), Rent=rng.random(2000))
    frame["Sales"] += rng.normal(0, 0.2, 2000)
    fit = xlnn.fit(frame.head(1200), "Sales", group="Shop", ignore="Shop", **LINE)
    verdicts = [fit.check(frame[start : start + size]) for size in (20, 100) for start in range(1200, 2000, size)]
    assert sum(not verdict.holds or bool(verdict.shifted) for verdict in verdicts) <= 1


def test_a_model_without_figures_from_training_gives_the_new_ones(fit):
    model = replace(fit.model, targets=(replace(fit.model.targets[0], tested=None),), facts={})
    verdict = Predictor(model, choose({})).check(shops(50, 1))
    assert verdict.holds is None
    assert "no figures from training" in verdict.sentences[0]
    assert "against" not in str(verdict)


def test_every_door_gives_the_same_verdict(fit, book, capsys):
    new = shops(80, 1, noise=3).assign(Rent=9)
    verdict = fit.check(new)
    outcome, sheet = scored(book, new)
    assert outcome.summary[1:] == verdict.sentences == xlnn.load(book).check(new).sentences
    assert all(find(sheet, sentence) for sentence in verdict.sentences)
    main(["score", str(book), "--new-data", "new.csv", "--interval-level", "0.5", "--json"])
    told = json.loads(capsys.readouterr().out)["verdict"]
    assert (told["holds"], told["shifted"]) == (False, ["Rent"])
    assert told["targets"]["Sales"]["new"] == pytest.approx(verdict.targets["Sales"]["new"])
    assert "no longer holds" in " ".join(xlnn.run(book, new_data="new.csv").notes)


def test_rows_of_the_training_table_are_marked_and_left_out(fit, book):
    fresh = shops(30, 1)
    new = pd.concat([shops(500, 0).iloc[::25], fresh], ignore_index=True)
    marked = [True] * 20 + [False] * 30
    assert fit.score(new).Note.str.contains("training table too").tolist() == marked
    outcome, sheet = scored(book, new)
    assert [("training table" in (note or "")) for note in under(sheet, "Note")][:20] == marked[:20]
    rmse = np.sqrt(((fresh.Sales - fit.predict(fresh)) ** 2).mean())
    assert right_of(sheet, "RMSE").value == pytest.approx(rmse)
    assert outcome.figures["verdict"]["known_rows"] == 20
    assert xlnn.run(book, new_data="new.csv").figures["new_data"]["scores"]["new"]["n"] == 30
    outcome, sheet = scored(book, new.head(20))
    assert right_of(sheet, "R2").value == "n/a"
    assert "cannot test the model" in outcome.summary[1]


def test_rows_added_under_the_table_are_new_and_the_table_may_go(book):
    typed, new = openpyxl.load_workbook(book), shops(30, 1)
    for row in new.itertuples(index=False):
        typed["Data"].append(row)
    typed.save(book)
    assert xlnn.run_job("score", book, new_data="Data").figures["scores"]["new"]["n"] == 30
    typed = openpyxl.load_workbook(book)
    del typed["Data"]
    typed.save(book)
    assert scored(book, new)[0].figures["scores"]["new"]["n"] == 30


def test_rows_that_are_equal_by_chance_are_new():
    frame = pd.DataFrame(np.random.default_rng(0).integers(1, 5, (400, 3)), columns=["a", "b", "y"])
    assert xlnn.fit(frame.head(300), "y", **LINE).check(frame.tail(100)).known_rows == 0


def test_an_unlike_mix_of_inputs_gets_a_note_at_every_door(fit, book):
    new = pd.DataFrame({"Area": [30, 12, 90], "Staff": [15, 23, 6], "Rent": 1, "Kind": "food"})
    notes = fit.score(new).Note.tolist()
    assert notes[:2] == ["", UNLIKE_NOTE]
    assert "outside" in notes[2]
    assert UNLIKE_NOTE not in notes[2]
    assert under(scored(book, new)[1], "Note")[1:] == notes[1:]
    predict(book, book.with_name("new.csv"), out := io.BytesIO(), {})
    assert pd.read_csv(io.BytesIO(out.getvalue())).Note.tolist()[1:] == notes[1:]


def test_train_predicts_the_rows_without_an_output(tmp_path):
    frame, book = shops(100, 0), tmp_path / "book.xlsx"
    frame.loc[[4, 50, 99], "Sales"], frame.loc[50, "Area"] = np.nan, 500
    frame.to_excel(book, index=False)
    outcome = xlnn.train(book, "Sales", **LINE)
    assert "3 rows without an output. The predictions are on NNP_NewScore" in " ".join(outcome.notes)
    expected, sheet = xlnn.fit(frame, "Sales", **LINE).without_output, saved_values(book)["NNP_NewScore"]
    assert under(sheet, "Record ID") == expected.index.tolist() == [5, 51, 100]
    assert under(sheet, "Prediction: Sales") == pytest.approx(xlnn.load(book).predict(frame.iloc[[4, 50, 99]]))
    assert under(sheet, "Upper 90%") == pytest.approx(expected["Upper 90%"])
    assert under(sheet, "Area")[1] == 500
    assert "Area is outside" in under(sheet, "Note")[1]
    assert xlnn.run_job("score", book).figures["rows_without_output"] == 3

    _, sheet = scored(book, shops(6, 1))
    records = [[heading.offset(row).value for row in (1, 2, 3, 4)] for heading in find(sheet, "Record ID")]
    assert records == [[1, 2, 3, 4], [5, 51, 100, None]]


def test_a_much_larger_error_that_may_be_chance_is_not_called_fine(fit):
    rows = shops(30, 1)
    rows.loc[0, "Sales"] += 12
    verdict = fit.check(rows)
    assert verdict.holds
    assert "may be chance" in verdict.sentences[0]
