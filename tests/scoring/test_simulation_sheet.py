from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pytest
from support.scored import (
    assert_libreoffice_agrees,
    drawn,
    find,
    fit_line,
    retyped,
    right_of,
    save,
    saved_values,
    under,
)
from support.tools import schema_errors

from xlnn.analysis.frames import simulation_frame
from xlnn.analysis.simulation.run import simulate_rows
from xlnn.analysis.statistics import advanced_statistics, basic_statistics
from xlnn.jobs.simulate import simulation_sheet_for
from xlnn.problems import Problem
from xlnn.report.render.blocks import Sheet, Table


@pytest.fixture
def fitted(houses):
    rng = np.random.default_rng(3)
    more = {
        "Sold": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, 240), "D"),
        "Pool": rng.random(240) < 0.3,
        "Doors": rng.choice([2, 4], 240),
        'a"b [1]': rng.choice(["=1+1", "</script>", "007"], 240),
    }
    return fit_line(
        houses.assign(**more), time="none", categorical="Doors", simulate_rows=60, lower_limit=0, upper_limit=500
    )


def sheet_for(fitted, expression, model="NNP"):
    return simulation_sheet_for(
        fitted.dataset, fitted.model, replace(fitted.settings, expression=expression, model=model)
    )[:2]


def frame_for(fitted, expression):
    return simulation_frame(
        simulate_rows(fitted.model, fitted.dataset, replace(fitted.settings, expression=expression))
    )


def test_libreoffice_computes_the_saved_value_of_every_expression(fitted, tmp_path):
    expressions = [
        None,
        "[@Price]/[@Size]-AVERAGE([Price])",
        'IF(AND([@Pool],[@Doors]=4),YEAR([@Sold]),[@Town]&"<"&[@[a"b [1]]])',
        'SUM(([Town]=[@Town])*[Price])/MAX(IF([Town]="Ash",[Size]))',
        "IFS([@Age]>30,STDEV.S([Age]),TRUE,RANK([@Size],[Size]))+SUM([@[Size]:[Age]])",
        "[@Price]/[@Garage]",
        "[@Price]>250",
    ]
    made = [sheet_for(fitted, text, f"M{number}") for number, text in enumerate(expressions)]
    path = save([sheet for sheet, _ in made], tmp_path / "book.xlsx")
    assert schema_errors(path) == []
    book, formulas = assert_libreoffice_agrees(path)
    assert formulas > 7 * 200
    assert not find(book["M0_Simulation"], "Expression")
    assert all(len(under(saved_values(path)[f"M{number}_Simulation"], "Expression")) == 60 for number in (1, 2, 3, 4))
    assert {2020, 2021} & set(under(book["M2_Simulation"], "Expression"))
    assert [bool(notes) for _, notes in made] == [False] * 5 + [True, False]
    assert "#DIV/0!" in made[5][1][0]


def test_the_sheet_and_the_frame_have_the_same_rows(fitted, tmp_path):
    frame = frame_for(fitted, "[@Price]/[@Size]")
    path = save([sheet_for(fitted, "[@Price]/[@Size]")[0]], tmp_path / "book.xlsx")
    sheet = saved_values(path).active
    top = find(sheet, "Expression")[0].row
    shown = pd.read_excel(
        path, engine="openpyxl", header=top - 1, usecols=range(frame.shape[1]), dtype={'a"b [1]': str}
    ).iloc[:60]
    pd.testing.assert_frame_equal(shown, frame, check_dtype=False)
    assert frame.Expression.to_numpy() == pytest.approx(frame["Prediction: Price"] / frame.Size)
    assert frame["Expression with error"].to_numpy() == pytest.approx(frame["Outcome: Price"] / frame.Size)
    formulas = [cell.value for cell in openpyxl.load_workbook(path).active[top + 1][10:12]]
    assert formulas == [f"=$I{top + 1}/$A{top + 1}", f"=$J{top + 1}/$A{top + 1}"]
    assert right_of(sheet, "Mean", 4).value == pytest.approx(frame.Expression.mean())


def test_an_expression_of_the_users_cells_has_live_statistics_and_bins(fitted, tmp_path):
    sheet, notes = sheet_for(fitted, "ROUND([@Price]-Rates!B1,-1)")
    assert "left for Excel" in notes[0]
    rates = Sheet("Rates", None, [Table.of_facts(None, {"Cost": 1})])
    path = save([sheet, rates], tmp_path / "book.xlsx")
    assert schema_errors(path) == []
    typed = {("Rates", "Cost"): 200, (sheet.name, "Show"): "Training and Expression value"}
    shown = retyped(path, typed | {(sheet.name, "Chart"): "Cumulative"})[sheet.name]

    x = frame_for(fitted, "ROUND([@Price]-200,-1)").Expression.to_numpy()
    assert under(shown, "Expression") == pytest.approx(x)
    figures = basic_statistics(x) | advanced_statistics(x)
    mode = right_of(shown, "Mode", 4).value
    assert (x == mode).sum() == (x == figures.pop("Mode")).sum()
    assert {name: right_of(shown, name, 4).value for name in figures} == pytest.approx(figures)
    assert right_of(shown, "Cp", 4).value == pytest.approx(500 / 6 / x.std(ddof=1))
    edges, training, expression = drawn(shown)
    assert expression == pytest.approx([(x < edge).mean() for edge in edges])
    assert training == pytest.approx([(fitted.actual_and_predicted("training")[1] < edge).mean() for edge in edges])
    assert training[-1] == expression[-1] == 1
    with pytest.raises(Problem, match="needs Excel"):
        frame_for(fitted, "Rates!B1")


def test_several_targets_are_simulated(houses, tmp_path):
    fitted = fit_line(houses.assign(Rent=houses.Price / 20 + houses.Garage), target="Price,Rent", simulate_rows=20)
    sheet = saved_values(save([sheet_for(fitted, "[@Price]/[@Rent]")[0]], tmp_path / "book.xlsx")).active
    price, rent = (np.array(under(sheet, f"Prediction: {name}")) for name in ("Price", "Rent"))
    assert under(sheet, "Expression") == pytest.approx(price / rent)
    assert len(find(sheet, "Show")) == 3
