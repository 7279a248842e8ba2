"""Time, groups, weights and Finalize, through a workbook."""

import openpyxl
import pytest
from support.scored import right_of

import xlnn

LEAN = {"effort": "quick", "simulate_rows": 0}


def edit(book, **values):
    opened = openpyxl.load_workbook(book)
    for label, value in values.items():
        right_of(opened["NN_Setup"], label).value = value
    opened.save(book)


@pytest.fixture
def book(tmp_path):
    return tmp_path / "book.xlsx"


def test_set_up_proposes_the_time_and_the_user_can_overrule_it(book, daily):
    daily[:300].to_excel(book, index=False)
    assert xlnn.run_job("setup", book, target="y", **LEAN).figures["roles"]["Date"] == "time"
    outcome = xlnn.run(book)
    assert "the latest, from 2020-08-28 to 2020-10-26" in outcome.summary[0]
    assert xlnn.load(book).model.facts["Trained on"] == "all rows"
    assert "Over time: y" in {cell for row in openpyxl.load_workbook(book)["NNP_Output"].values for cell in row}
    edit(book, Date="input")
    assert "latest" not in xlnn.run(book).summary[0]


def test_an_ignored_group_stays_the_group_and_out_of_the_model(book, patients):
    patients(0, 20).to_excel(book, index=False)
    first = xlnn.train(book, "y", ignore="Patient", **LEAN)
    assert right_of(openpyxl.load_workbook(book)["NN_Setup"], "Patient").value == "group"
    assert xlnn.run(book).figures["scores"] == first.figures["scores"]
    assert xlnn.load(book).inputs == ["Height", "Dose"]
    assert "No Patient of the test rows" in first.summary[0]


@pytest.mark.parametrize("given", [{}, {"ignore": "Patient"}])
def test_a_saved_fit_trains_again_as_it_was(book, patients, given):
    frame = patients(0, 20).assign(Counts=[1, 2] * 100)
    fit = xlnn.fit(frame, "y", weight="Counts", **LEAN, **given)
    fit.save(book)
    assert xlnn.run(book).figures["scores"]["test"]["rmse"] == pytest.approx(fit.scores.rmse["test"])
    new = patients(50, 2)
    assert xlnn.load(book).interval(new).to_numpy() == pytest.approx(fit.interval(new).to_numpy())


def test_finalize_stores_the_model_of_all_rows_and_keeps_the_scores(book, houses):
    houses.to_excel(book, index=False)
    first = xlnn.train(book, "Price", **LEAN)
    assert "only 60% of the rows" in " ".join(first.summary)
    final = xlnn.run_job("finalize", book)
    assert final.figures["scores"] == first.figures["scores"]
    assert "Finalize" not in " ".join(final.summary)
    in_python = xlnn.fit(houses, "Price", refit=True, effort="quick")
    assert xlnn.load(book).predict(houses).tolist() == pytest.approx(in_python.predict(houses).tolist())
