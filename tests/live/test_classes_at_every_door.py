"""One trained model of classes, asked at every door: all give the same probabilities and the same class."""

import csv
import io
import json
import subprocess
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from support import page
from support.browser import chromium
from support.engines import lambda_results
from support.live_user import BARE, QUICK, open_book, press, write_sales
from support.random_models import assert_same
from support.tools import need
from support.udf_server import serve

import xlnn
from xlnn.hosts.file import FileHost
from xlnn.jobs.predict import predict

pytestmark = pytest.mark.filterwarnings("ignore::xlnn.Notice")
CLASSES = {
    "awkward": ["=1+1", "</script>", "007", 'say "no"', "Aa", "AA", "it's 5%"],
    "two": ["stay", "leave"],
    "codes": [1, 2, 30],
    "0 or 1": [0, 1],
    "truth": [False, True],
}


@pytest.fixture(scope="module", params=CLASSES)
def case(request, tmp_path_factory):
    """The new rows have one of each class, and then one that gets no prediction."""
    rng, labels, folder = np.random.default_rng(0), CLASSES[request.param], tmp_path_factory.mktemp("classes")
    positions = np.arange(50 * len(labels)) % len(labels)
    table = pd.DataFrame({"Size": (positions + rng.normal(0, 0.3, len(positions))).round(3)})
    table["Town"] = rng.choice(["Ash", "Birch"], len(positions))
    table["Kind"] = [labels[at] for at in positions]
    settings = {"categorical": ["Kind"]} if request.param == "codes" else {}
    fit = xlnn.fit(table, "Kind", effort="quick", **settings)
    fit.save(folder / "book.xlsx")
    rows = [*([at + 0.05, "Ash"] for at in range(len(labels))), [1.0, "Nowhere"]]
    new = pd.DataFrame(rows, columns=["Size", "Town"])
    probabilities = fit.probabilities(new)
    return SimpleNamespace(
        book=folder / "book.xlsx",
        model=xlnn.load(folder / "book.xlsx"),
        new=new,
        rows=rows,
        names=list(probabilities),
        probabilities=probabilities.to_numpy(),
        is_number=request.param in ("0 or 1", "truth"),
        labels=labels,
    )


def check(case, predicted, probabilities, as_text=False):
    """What a door gave for each row. For the last, that is anything but a class or a number."""
    *predicted, refused = predicted
    assert_same([list(map(float, row)) for row in probabilities[:-1]], case.probabilities[:-1])
    assert refused in (None, "", "#N/A", ("#N/A",)) or np.isnan(refused)
    if case.is_number:
        assert_same(predicted, case.probabilities[:-1, 1])
    else:
        assert predicted == ([str(label) for label in case.labels] if as_text else case.labels)


def test_python(case):
    assert sorted(case.names) == sorted(str(it).upper() if isinstance(it, bool) else str(it) for it in case.labels)
    assert_same(case.probabilities.sum(axis=1), [*[1] * len(case.labels), np.nan])
    check(case, case.model.predict(case.new).tolist(), case.model.probabilities(case.new).to_numpy())
    if not case.is_number:
        scored = case.model.score(case.new).replace({np.nan: None})
        check(case, scored["Prediction: Kind"].tolist(), scored[[f"Probability: {it}" for it in case.names]].to_numpy())
        with pytest.raises(xlnn.Problem, match=r"no interval.* use probabilities"):
            case.model.interval(case.new)


def test_the_predict_command(case, tmp_path):
    case.new.to_csv(tmp_path / "new.csv", index=False)
    predict(case.book, tmp_path / "new.csv", out := io.BytesIO(), {})
    rows = list(csv.DictReader(io.StringIO(out.getvalue().decode())))
    predicted = [row["Prediction: Kind"] for row in rows]
    if case.is_number:
        assert_same([text or "nan" for text in predicted], case.probabilities[:, 1])
    else:
        check(case, predicted, [[row[f"Probability: {name}"] for name in case.names] for row in rows], as_text=True)


def test_the_lambdas(case, tmp_path):
    rows = [["Size", "Town"], *case.rows]
    predicted = lambda_results(case.model.model, rows, tmp_path)
    for engine, found in lambda_results(case.model.model, rows, tmp_path, call='PROBABILITY({},"")').items():
        assert (predicted[engine][0], found[0]) == (["Prediction: Kind"], case.names)
        check(case, [cell for (cell,) in predicted[engine][1:]], found[1:])


def test_the_worksheet_functions(case, calc, monkeypatch):
    call, cell = serve(monkeypatch, calc.imitates), open_book(calc, case.book).sheets["Data"]["H1"]
    rows = (("Size", "Town"), *map(tuple, case.rows))
    (heading, *predicted), (names, *found) = (call(cell, name, rows) for name in ("NN_PREDICT", "NN_PROBABILITY"))
    assert (heading, names) == (["Prediction: Kind"], case.names)
    check(case, [value for (value,) in predicted], found)
    for at, label in enumerate(case.labels):
        assert call(cell, "NN_PROBABILITY", rows[1 + at : 2 + at], label) == [[pytest.approx(max(found[at]))]]
    assert call(cell, "NN_PROBABILITY", rows, "no such class") == [[("#VALUE!",)]]
    assert ("use NN_PROBABILITY" in call(cell, "NN_INTERVAL", rows)[0][0]) != case.is_number


def test_the_calculator(case, calc):
    sheet = open_book(calc, case.book).sheets["NNP_Formula"]
    labels, predicted, probabilities = [label for (label,) in sheet["A1:A30"].api.Value2], [], []
    for row in case.rows:
        for name, value in zip(("Size", "Town"), row, strict=True):
            sheet[f"B{labels.index(name) + 1}"].value = value
        predicted.append(sheet["B7"].value)
        if case.is_number:
            probabilities.append([1 - (predicted[-1] or 0), predicted[-1]])
        else:
            top = labels.index("Class") + 1
            probabilities.append([cell for (cell,) in sheet["B1:B30"].api.Value2[top : top + len(case.names)]])
    check(case, predicted, probabilities)


def test_the_ribbon_trains_classes_and_exports_a_workbook(calc, tmp_path):
    settings = {"sheet": "Our data", "target": "Town", **QUICK, **BARE}
    xlnn.run_job("setup", path := write_sales(tmp_path / "sales.xlsx"), **settings)
    book = open_book(calc, path)
    assert press(calc, "run") == []
    assert press(calc, "export", str(tmp_path / "small.xlsx"))[0].startswith("Saved")
    exported = FileHost(tmp_path / "small.xlsx", tmp_path / "small.xlsx").read("NNP_Formula").cells
    assert book.sheets["NNP_Formula"]["B7"].value == exported[6, 1] in ("Ash", "=1+1", "Größe")


def test_the_exported_python(case):
    exec(case.model.export("python"), program := {})
    with pytest.raises(ValueError, match="Nowhere"):
        program["probabilities"](case.rows[-1])
    found = [program["probabilities"](row) for row in case.rows[:-1]]
    assert list(found[0]) == case.names
    check(case, [*map(program["predict"], case.rows[:-1]), None], [*(its.values() for its in found), None])


def test_the_exported_javascript(case, tmp_path):
    case.model.export("js", tmp_path / "model.js")
    script = f"""
        const {{ predict, probabilities }} = require("./model.js");
        const attempt = (ask) => (row) => {{ try {{ return ask(row); }} catch {{ return null; }} }};
        const rows = {json.dumps(case.rows)};
        console.log(JSON.stringify([predict, probabilities].map((ask) => rows.map(attempt(ask)))));"""
    done = subprocess.run([need("node"), "-e", script], cwd=tmp_path, capture_output=True, check=True)
    predicted, found = json.loads(done.stdout)
    check(case, predicted, [its and [its[name] for name in case.names] for its in found])


def test_pmml(case):
    need("java")
    import pypmml

    read = pypmml.Model.fromString(case.model.export("pmml"))
    assert read.functionName == ("regression" if case.is_number else "classification")
    found = [dict(read.predict({"Size": size, "Town": town})) for size, town in case.rows]
    probabilities = [[its[f"Probability: {name}"] for name in case.names] for its in found]
    check(case, [its["Prediction: Kind"] for its in found], probabilities, as_text=True)


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("profile")) as started:
        yield started


def test_the_page(case, browser, tmp_path):
    case.model.export("html", tmp_path / "page.html")
    browser.open(tmp_path / "page.html")
    found = np.reshape(page.paste(browser, case.rows), (len(case.rows), -1))
    assert_same(found, case.probabilities[:, 1:] if case.is_number else case.probabilities)
    assert "the commonest answer in" in page.text_of(browser, "#quality")
    if not case.is_number:
        check(case, browser.each("td[data-likeliest]", "textContent"), found, as_text=True)
        copied = [line.split("\t")[0] for line in browser.each("#copied", "value")[0].splitlines()]
        kept = {"=1+1": '="=1+1"', "</script>": '="</script>"', "007": '="007"', "it's 5%": '="it\'s 5%"'}
        assert copied[:-1] == [kept.get(label, str(label)) for label in case.labels]
        for label, (size, _) in zip(case.labels, case.rows, strict=False):
            browser.type("#input-1", str(size))
            assert page.text_of(browser, "output") == browser.each("#chances span", "textContent")[0] == str(label)
    assert not browser.seen("Runtime.exceptionThrown")
