import json
import subprocess
import sys
from dataclasses import replace
from datetime import date, datetime

import numpy as np
import pandas as pd
import pytest
from support import odd_cells, respelled
from support.random_models import assert_same, cells_of, random_model, random_rows
from support.tools import need

from xlnn.export import EXPORTS
from xlnn.problems import Problem

NODE = """
const { MODEL, ...functions } = require(process.argv[1]);
const predict = MODEL.gives_classes ? functions.probabilities : functions.predict;
const attempt = (row) => { try { return predict(row); } catch (error) { return error.message; } };
console.log(JSON.stringify(JSON.parse(require("fs").readFileSync(0, "utf8")).map(attempt)));
"""
PYTHON = """
import json, runpy, sys
program = runpy.run_path(sys.argv[1])
predict = program["probabilities" if program["MODEL"]["gives_classes"] else "predict"]
def attempt(row):
    try:
        return predict(row)
    except ValueError as error:
        return str(error)
print(json.dumps([attempt(row) for row in json.load(sys.stdin)]))
"""


def answers(to, model, rows, folder):
    """Python runs without any installed package."""
    path = folder / f"model.{to}"
    path.write_text(EXPORTS[to](model), "utf-8")
    command = [need("node"), "-e", NODE] if to == "js" else [sys.executable, "-I", "-S", "-W", "error", "-c", PYTHON]
    done = subprocess.run([*command, path], input=json.dumps(rows).encode(), capture_output=True, check=True)
    return json.loads(done.stdout)


def names_of(model):
    return model.classes.names if model.gives_classes else [target.name for target in model.targets]


def numbers(model, found):
    def row(answer):
        if isinstance(answer, dict):
            return [answer[name] for name in names_of(model)]
        return [np.nan] * len(model.targets) if isinstance(answer, str) else [answer]

    return [row(answer) for answer in found]


def by_name(model, rows):
    return [{item.name: cell for item, cell in zip(model.coding.inputs, row, strict=True)} for row in rows]


@pytest.mark.parametrize("to", ["js", "python"])
@pytest.mark.parametrize("seed", range(12))
def test_a_function_agrees_with_python(to, seed, tmp_path):
    model = random_model(seed)
    x = random_rows(model, seed)
    rows = cells_of(model, x)
    assert_same(
        numbers(model, answers(to, model, by_name(model, rows) if seed % 2 else rows, tmp_path)), model.predict(x)
    )


@pytest.mark.parametrize("to", ["js", "python"])
@pytest.mark.parametrize("rules", odd_cells.RULES)
def test_cells_are_read_as_xlnn_reads_them(to, rules, tmp_path):
    model, rows = odd_cells.telling_model(**rules), odd_cells.odd_rows()
    found = numbers(model, answers(to, model, rows, tmp_path))
    assert not odd_cells.differences(rows, found, respelled.expected_of(model, rows))


@pytest.mark.parametrize("to", ["js", "python"])
@pytest.mark.parametrize("rules", odd_cells.RULES)
def test_units_gap_codes_and_levels_that_are_nearly_alike(to, rules, tmp_path):
    model, rows, expected = odd_cells.ruled_cases(**rules)
    assert not odd_cells.differences(rows, numbers(model, answers(to, model, rows, tmp_path)), expected)


@pytest.mark.parametrize("to", ["js", "python"])
def test_a_rare_spelling_never_gives_another_number(to, tmp_path):
    model, rows = odd_cells.telling_model(averages_unknown=True), odd_cells.rare_rows()
    found = numbers(model, answers(to, model, rows, tmp_path))
    assert not odd_cells.other_numbers(rows, found, odd_cells.predicted(model, rows))


@pytest.mark.parametrize("seed", range(12))
def test_the_functions_give_the_interval_and_javascript_says_which_rows_are_unlike(seed, tmp_path):
    model, program = random_model(seed), {}
    x = random_rows(model, seed)
    x = x[~np.isnan(model.predict(x)[:, 0])]
    rows, expected = cells_of(model, x), model.assess(x, 0.9)
    (tmp_path / "model.js").write_text(EXPORTS["js"](model), "utf-8")
    script = f'console.log(JSON.stringify({json.dumps(rows)}.map((row) => require("./model.js").assess(row))))'
    found = json.loads(subprocess.run([need("node"), "-e", script], cwd=tmp_path, capture_output=True).stdout)
    assert ["unlike the training rows" in " ".join(it["notes"]) for it in found] == expected.unlike.tolist()
    exec(EXPORTS["python"](model), program)
    if model.gives_classes:
        assert {(it["lower"], it["upper"]) for it in found} == {(None, None)}
        with pytest.raises(ValueError, match=r"use probabilities\(row\)"):
            program["interval"](rows[0])
        return
    with pytest.raises(ValueError, match="use the interval"):
        program["probabilities"](rows[0])
    assert_same([[it[key] for it in found] for key in ("values", "lower", "upper")], expected[:3])
    assert_same(numbers(model, map(program["interval"], rows)), np.stack([expected.lower, expected.upper], axis=2))


def test_javascript_names_a_new_group_and_another_currency(tmp_path):
    (tmp_path / "model.js").write_text(EXPORTS["js"](odd_cells.ruled_cases()[0]), "utf-8")
    rows = json.dumps([[1, 45000, "AA", 8], ["$5", 45000, "AA", 7]])
    script = f'console.log(JSON.stringify({rows}.map((row) => require("./model.js").assess(row).notes)))'
    assert json.loads(subprocess.run([need("node"), "-e", script], cwd=tmp_path, capture_output=True).stdout) == [
        ['Doors "8" is a new group, so it is scored as the average level.'],
        ['Net size "$5" is not in €, as the training rows were.'],
    ]


@pytest.mark.parametrize("to", ["js", "python"])
def test_a_refusal_says_why(to, tmp_path):
    rows = [[1, 2], {"Net size": 1, "Sold": 1, "Twon": "Ash", "Doors": 1}, [1, 1, "green", 1], ["abc", 1, "Ash", 1]]
    found = answers(to, odd_cells.telling_model(), rows, tmp_path)
    for message, words in zip(found, ["model takes 4", "no Town", "green", "not a number"], strict=True):
        assert words in message


def test_javascript_takes_dates_and_gives_the_interval(tmp_path):
    model = random_model(0)
    x = random_rows(model, 0, 1)
    at = [item.kind for item in model.coding.inputs].index("date")
    x[0, at] = 45352.0
    (tmp_path / "model.js").write_text(EXPORTS["js"](model), "utf-8")
    script = f"""
        process.env.TZ = "America/Denver";
        const row = {json.dumps(cells_of(model, x)[0])}, {{ assess }} = require("./model.js");
        const dates = [new Date("2024-03-01"), new Date(2024, 2, 1)];
        console.log(JSON.stringify(dates.map((date) => assess(Object.assign(row, {{ {at}: date }})))));"""
    done = subprocess.run([need("node"), "-e", script], cwd=tmp_path, capture_output=True, check=True)
    for found in json.loads(done.stdout):
        assert_same([[found[key]] for key in ("values", "lower", "upper")], [model.predict(x), *model.interval(x, 0.9)])


def test_the_python_function_takes_dates_and_the_rows_of_a_data_frame():
    model, program = odd_cells.telling_model(), {}
    exec(EXPORTS["python"](model), program)
    rows = [[np.nan, date(2024, 3, 1), "Ash", 1], [2.0, datetime(2024, 3, 1, 6), None, 2.5], [3.0, None, "NA", 1]]
    frame = pd.DataFrame(rows, columns=["net  SIZE", "Sold", "Town", "Doors"]).astype({"Sold": "datetime64[us]"})
    assert_same(frame.apply(program["predict"], axis=1), odd_cells.predicted(model, rows).ravel())
    assert_same([program["predict"](rows[0])], odd_cells.predicted(model, rows[:1])[0])


@pytest.fixture(scope="module")
def pmml():
    need("java")
    import pypmml

    def predict(model, rows):
        read = pypmml.Model.fromString(EXPORTS["pmml"](model))
        records = [{name: cell for name, cell in row.items() if cell is not None} for row in by_name(model, rows)]
        results = [dict(read.predict(record)) for record in records]
        kind = "Probability" if model.gives_classes else "Prediction"
        return [[result[f"{kind}: {name}"] for name in names_of(model)] for result in results]

    return predict


@pytest.mark.parametrize("seed", range(12))
def test_pmml_agrees_with_python(pmml, seed):
    model = random_model(seed)
    x = random_rows(model, seed, 12)
    assert_same(pmml(model, cells_of(model, x)), model.predict(x))


@pytest.mark.parametrize("rules", odd_cells.RULES)
def test_pmml_reads_levels_as_xlnn_does(pmml, rules):
    model = odd_cells.telling_model(**rules)
    rows = [[1.0, 45000.0, town, "2.5"] for town in (" ASH ", "", "NA", "a  b", "masse", "green", odd_cells.LONG)]
    rows += [[1.0, 45000.0, "Ash", doors] for doors in (1, 1.0, 2.5, "1.0", 1000.0, 4.0, "NA", "2024-03-01")]
    rows += [[np.nan, 45000.0, "Ash", "1"], [None] * 4]
    days = ("2024-03-01", "2000-02-29 06:30", "1999-01-31T23:59:30", "1900-01-05", "45000", "", "NA", "soon")
    rows += [[1.0, day, "Ash", "1"] for day in days]
    assert not odd_cells.differences(rows, pmml(model, rows), odd_cells.predicted(model, rows))


@pytest.mark.parametrize("rules", odd_cells.RULES[:2])
def test_pmml_never_gives_another_number(pmml, rules):
    """Text in a number's field is the engine's to read, and so is a truth value in a text's."""

    def applies(row):
        return not isinstance(row[0], str | bool) and not isinstance(row[2], bool)

    model, rows, expected = odd_cells.ruled_cases(**rules)
    kept = [at for at, row in enumerate(rows) if applies(row)]
    rows = [rows[at] for at in kept]
    refused = odd_cells.differences(rows, pmml(model, rows), expected[kept])
    assert [(row[3], np.isnan(found[0])) for row, found, _ in refused] == [("1.100", True), ("2.500", True)]
    model = odd_cells.telling_model(**rules)
    rows = list(filter(applies, odd_cells.odd_rows() + odd_cells.rare_rows()))
    assert not odd_cells.other_numbers(rows, pmml(model, rows), odd_cells.predicted(model, rows))


@pytest.mark.parametrize("case", respelled.CASES)
def test_a_respelled_level_is_never_taken_for_a_new_one(pmml, case, tmp_path):
    respelled.check(case, lambda model, rows: numbers(model, answers("js", model, rows, tmp_path)))
    respelled.check(case, lambda model, rows: numbers(model, answers("python", model, rows, tmp_path)))
    respelled.check(case, pmml)


def test_pmml_keeps_the_ceiling_of_exp(pmml):
    model = odd_cells.telling_model()
    member = replace(model.members[0], network=(model.members[0].network[0]._replace(activation="exp"),))
    model, rows = replace(model, members=(member,)), [[1000.0, 45000.0, "Ash", "1"]]
    assert_same(pmml(model, rows), odd_cells.predicted(model, rows))


def test_pmml_refuses_what_xml_cannot_hold():
    model = odd_cells.telling_model()
    with pytest.raises(Problem, match="control character"):
        EXPORTS["pmml"](replace(model, targets=(replace(model.targets[0], name="bell\x07"),)))
