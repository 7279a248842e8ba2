import json

import numpy as np
import openpyxl
import pandas as pd
import pytest
from support.made_up import interaction
from support.scored import saved_values, under
from support.tools import schema_errors

import xlnn
from xlnn.cli import main


def rmse(model, rows):
    return np.sqrt(np.average((model.predict(rows) - rows.y) ** 2, weights=rows.get("w")))


@pytest.fixture
def book(tmp_path):
    interaction(200).to_excel(book := tmp_path / "book.xlsx", sheet_name="Data", index=False)
    xlnn.train(book, "y", hidden=0, simulate_rows=0)
    xlnn.run(book, model="Curved", hidden=6, method="levenberg_marquardt", epochs=30, partition_seed=7, ignore="e")
    return book


@pytest.mark.parametrize("weighted", [False, True])
def test_only_rows_that_no_model_learned_from_count(weighted):
    frame, given = interaction(), {}
    if weighted:
        frame, given = frame.assign(w=1 + np.arange(400) % 5), {"weight": "w"}
    line = xlnn.fit(frame, "y", hidden=0, **given)
    curved = xlnn.fit(frame, "y", hidden=6, method="levenberg_marquardt", epochs=30, partition_seed=7, **given)
    unseen = frame[((line.details.Partition != "training") & (curved.details.Partition != "training")).to_numpy()]
    for rows in (frame, frame.sample(frac=1, random_state=0)):
        found = xlnn.compare({"line": line, "curved": curved}, rows)
        assert found.verdict.to_dict() == {"curved": "lowest error", "line": "clearly worse"}
        assert found.n.tolist() == [len(unseen)] * 2
        assert found.rmse.tolist() == pytest.approx([rmse(curved, unseen), rmse(line, unseen)])


def test_rows_that_stopped_a_training_are_left_out_and_equals_are_not_told_apart():
    frame = interaction()
    models = [xlnn.fit(frame, "y", hidden=2, epochs=5, error_partition="validation")] * 2
    found = xlnn.compare(models, frame)
    assert found.n.tolist() == [80, 80]
    assert found.verdict["Model 2"] == "no clear difference"


def test_the_sheet_the_command_and_python_agree(book, capsys):
    assert main(["compare", str(book), "--json"]) == 0
    printed = pd.DataFrame(json.loads(capsys.readouterr().out)["models"]).set_index("model")
    expected = xlnn.compare([xlnn.load(book, name) for name in ("NNP", "Curved")], interaction(200))
    pd.testing.assert_frame_equal(printed, expected)
    assert under(saved_values(book)["Curved_Compare"], "RMSE", 2) == pytest.approx(expected.rmse.tolist())
    assert schema_errors(book) == []
    xlnn.run(book, model="NNP")
    assert saved_values(book)["Curved_Compare"]["A1"].value.endswith("(out of date)")


def test_a_final_model_leaves_no_rows_until_new_ones_come(book, tmp_path):
    xlnn.run_job("finalize", book, model="NNP")
    with pytest.raises(xlnn.Problem, match="NNP learned from all of them"):
        xlnn.run_job("compare", book)
    new = interaction(230)[200:]
    pd.concat([new, interaction(200)[:50]]).to_csv(tmp_path / "new.csv", index=False)
    assert xlnn.run_job("compare", book, new_data=tmp_path / "new.csv").figures["models"][0]["n"] == 30
    sheets = openpyxl.load_workbook(book)
    for row in new.to_numpy().tolist():
        sheets["Data"].append(row)
    sheets.save(book)
    assert xlnn.run_job("compare", book).figures["models"][0]["n"] == 30


def test_one_model_or_one_without_its_table_is_named(tmp_path):
    frame = interaction(100)
    fit = xlnn.fit(frame, "y", hidden=0)
    with pytest.raises(xlnn.Problem, match="two models or more"):
        xlnn.compare([fit], frame)
    fit.export("workbook", tmp_path / "model.xlsx")
    with pytest.warns(xlnn.Notice, match="Model 2 learned from is not there"):
        xlnn.compare([fit, xlnn.load(tmp_path / "model.xlsx")], frame)
