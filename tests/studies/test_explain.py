import json
import math
from itertools import permutations

import numpy as np
import openpyxl
import pandas as pd
import pytest
from support.made_up import interaction, normal_inputs
from support.random_models import random_model, random_rows
from support.scored import assert_libreoffice_agrees, find, retyped, right_of, saved_values
from support.tools import schema_errors

import xlnn
from xlnn.analysis.decisions.shapley import Shapley
from xlnn.cli import main


def by_definition(predict, background, weight, row):
    """The mean gain over every order in which the inputs can join."""
    values = np.zeros(len(row))
    for order in permutations(range(len(row))):
        mixed = background.copy()
        for column in order:
            before = np.average(predict(mixed), weights=weight)
            mixed[:, column] = row[column]
            values[column] += np.average(predict(mixed), weights=weight) - before
    return values / math.factorial(len(row))


def test_only_changed_rows_are_explained_again(monkeypatch):
    frame = interaction(90)
    fit, fresh = (xlnn.fit(frame, "y", hidden=5, epochs=30) for _ in range(2))
    edited = frame[:6].assign(a=[0.5, *frame.a[1:6]])[::-1]
    expected, counts, values = fresh.explain(edited), [], Shapley.values
    monkeypatch.setattr(Shapley, "values", lambda self, x, progress: counts.append(len(x)) or values(self, x))
    fit.explain(frame[:6])
    pd.testing.assert_frame_equal(fit.explain(edited), expected)
    assert counts == [6, 1]


@pytest.mark.parametrize("given", [{}, {"weight": "w"}, {"output_range": "-1:"}, {"rescale": "unit_norm"}])
def test_few_inputs_give_the_shapley_values_of_the_definition(given):
    frame = interaction(90).drop(columns="e")
    frame = frame.assign(y=frame.y.clip(-1)) if "output_range" in given else frame
    frame = frame.assign(w=1 + np.arange(90) % 4) if "weight" in given else frame
    fit = xlnn.fit(frame, "y", hidden=5, epochs=30, **given)
    training = frame[(fit.details.Partition == "training").to_numpy()]
    found = fit.explain(frame[:3])
    assert found.attrs["exact"]
    assert list(found) == ["Base", *"abcd"]
    for at, row in enumerate(frame[list("abcd")].to_numpy()[:3]):
        expected = by_definition(
            lambda x: fit.model.predict(x)[:, 0], training[list("abcd")].to_numpy(), training.get("w"), row
        )
        assert found.iloc[at, 1:].tolist() == pytest.approx(expected, abs=1e-10)
    assert found.Base[0] == pytest.approx(np.average(fit.predict(training), weights=training.get("w")))


def test_a_known_additive_truth_is_found_among_many_inputs():
    frame, slopes = normal_inputs(2500, [f"x{at}" for at in range(14)]), np.arange(14.0)
    fit = xlnn.fit(frame.assign(y=frame @ slopes), "y", hidden=0, partition="none", output_range="none")
    found = fit.explain(frame[:4])
    assert not found.attrs["exact"]
    assert found.iloc[:, 1:].to_numpy() == pytest.approx(((frame - frame.mean()) * slopes)[:4].to_numpy(), abs=1e-4)


def test_sampled_values_are_near_those_of_a_known_interaction():
    frame = interaction(3000)
    fit = xlnn.fit(frame, "y", hidden=8, partition="none", epochs=40)
    rows, x = frame[:2], frame.drop(columns="y").to_numpy()
    found = fit.explain(rows)
    assert not found.attrs["exact"]
    assert found.a.tolist() == pytest.approx((rows.a * rows.b).tolist(), abs=0.15)
    assert found.c.tolist() == pytest.approx(rows.c.tolist(), abs=0.15)
    assert found.Base[0] == pytest.approx(fit.model.predict(x).mean())


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("rows", [5, 1500])
def test_contributions_add_up_for_any_model_whatever_else_is_explained(seed, rows):
    model = random_model(seed)
    x = random_rows(model, seed, 40)
    x = x[np.isfinite(model.predict(x)).all(axis=1)]
    rng = np.random.default_rng(seed)
    shapley = Shapley(model, rng.choice(x, rows), rng.uniform(1, 3, rows))
    values, size = shapley.values(x[:2]), np.abs(model.predict(x)).max()
    assert shapley.base + values.sum(axis=1) == pytest.approx(model.predict(x[:2]), abs=1e-10 * size)
    assert np.array_equal(shapley.values(x[1:2]), values[1:])


def test_every_door_gives_the_same_numbers_and_the_sheet_follows_its_yellow_cell(houses, tmp_path, capsys):
    houses = houses.rename(columns={"Size": '=1+"1', "Price": 'Pr"ice'})
    fit, book = xlnn.fit(houses, 'Pr"ice', hidden=4, epochs=20, simulate_rows=0), tmp_path / "book.xlsx"
    fit.save(book)
    expected = fit.explain(houses[:9])
    pd.testing.assert_frame_equal(xlnn.load(book).explain(houses[:9]), expected)
    assert main(["explain", str(book), "--explain-row", "3", "--explain-rows", "9", "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    pd.testing.assert_frame_equal(pd.DataFrame(printed["contributions"]), expected)
    assert printed["summary"][0].startswith('For record 3, the predicted Pr"ice is ')
    assert f"{expected.iloc[2, 1:].abs().idxmax()} (" in printed["summary"][0].partition(": ")[2][:12]
    assert schema_errors(book) == []
    assert len(openpyxl.load_workbook(book)["NNP_Explain"]._charts) == 1
    assert find(saved_values(book)["NNP_Explain"], printed["summary"][0])
    assert_libreoffice_agrees(book)
    typed = retyped(book, {("NNP_Explain", "Record ID"): 8})["NNP_Explain"]
    assert find(typed, xlnn.run_job("explain", book, explain_row=8, explain_rows=3).summary[0])


def test_new_rows_of_a_wide_model_with_two_outputs(tmp_path):
    frame = normal_inputs(60, ["Base", *(f"x{at}" for at in range(14)), "y", "z"])
    fit, book = xlnn.fit(frame, "y,z", hidden=0, simulate_rows=0), tmp_path / "book.xlsx"
    fit.save(book)
    new = frame[:3].astype({"x1": object})
    new.loc[0, "x1"] = "many"
    with pytest.warns(xlnn.Notice, match="NaN for 1 of 3 rows"):
        found = fit.explain(new)
    assert found["z"].columns[:2].tolist() == ["Base", "Base (2)"]
    assert found["z"][1:].sum(axis=1).tolist() == pytest.approx(fit.predict(new[1:]).z.tolist())
    new.to_csv(tmp_path / "new.csv", index=False)
    outcome = xlnn.run_job("explain", book, new_data=tmp_path / "new.csv")
    assert outcome.summary[1].startswith("For record 2, the predicted z is")
    assert find(assert_libreoffice_agrees(book)[0]["NNP_Explain"], "4 other inputs")
    for row, message in ((1, "is not a number"), (4, "has 3 rows")):
        with pytest.raises(xlnn.Problem, match=message):
            xlnn.run_job("explain", book, new_data=tmp_path / "new.csv", explain_row=row)


def test_a_model_without_its_table_says_what_base_is(houses, tmp_path):
    fit = xlnn.fit(houses, "Price", hidden=3, epochs=5)
    fit.export("workbook", tmp_path / "model.xlsx")
    with pytest.warns(xlnn.Notice, match="made-up row"):
        found = xlnn.load(tmp_path / "model.xlsx").explain(houses[:9])
    assert found.sum(axis=1).tolist() == pytest.approx(fit.predict(houses[:9]).tolist())
    with pytest.raises(xlnn.Problem, match="no rows to explain"):
        xlnn.run_job("explain", tmp_path / "model.xlsx")


def test_a_final_model_is_measured_against_all_rows(houses):
    fit = xlnn.fit(houses, "Price", hidden=3, epochs=5, refit=True)
    assert fit.explain(houses[:1]).Base[0] == pytest.approx(fit.predict(houses).mean())


def test_the_sheet_shows_the_chosen_rows_date(tmp_path):
    frame = interaction(60).assign(Day=pd.date_range("2024-03-01", periods=60))
    xlnn.fit(frame, "y", time="Day", hidden=0, simulate_rows=0).save(book := tmp_path / "book.xlsx")
    xlnn.run_job("explain", book, explain_rows=5)
    assert right_of(saved_values(book)["NNP_Explain"], "Day").value == frame.Day[0]
    assert right_of(retyped(book, {("NNP_Explain", "Record ID"): 4})["NNP_Explain"], "Day").value == frame.Day[3]


def test_a_large_model_is_explained_from_few_mixes_with_little_loss_on_any_number_of_threads(monkeypatch):
    frame = interaction(3000)
    model, x = xlnn.fit(frame, "y", hidden=8, partition="none", epochs=40).model, frame.drop(columns="y").to_numpy()
    many = Shapley(model, x, np.ones(len(x))).values(x[:10])
    monkeypatch.setattr("xlnn.analysis.decisions.shapley._WORK", 1)
    monkeypatch.setattr("xlnn.parallel.WORTH_THREADS_SECONDS", 0)
    alone, shared = (Shapley(model, x, np.ones(len(x)), workers).values(x[:10]) for workers in (1, 2))
    assert np.array_equal(alone, shared)
    assert 0 < np.std(alone - many) < 0.02 * np.std(many)
