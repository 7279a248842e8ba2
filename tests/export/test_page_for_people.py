"""The page as a salesperson uses it, in an English and in a German browser."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support.page import copy, paste, text_of, values
from support.random_models import assert_same

import xlnn
from xlnn.data.new_rows import read_cells
from xlnn.export import EXPORTS
from xlnn.jobs.export import export_model

PLACES = {"Capital": 38.55, "Lakeside": 38.9, "Hilltop": 38.2, "Hamlet": 39.3}
NAMES = ["Town", "Latitude", "KM", "Year", "Bathrooms", "Garage", "Pool", "Sold out"]
TOWN, LATITUDE, KM, YEAR, BATHROOMS, GARAGE, POOL, SOLD_OUT = (f"#input-{at + 1}" for at in range(len(NAMES)))
USUAL = ["Capital", 38.55, 46986, 2010, 2, 1, "No", False]


@pytest.fixture(scope="module")
def model():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"Town": ["Capital"] * 200 + ["Lakeside"] * 60 + ["Hilltop"] * 37 + ["Hamlet"] * 3})
    frame["Latitude"] = (frame.Town.map(PLACES) + rng.normal(0, 0.01, 300)).round(4)
    year = rng.integers(1995, 2025, 300)
    frame["KM"] = np.maximum(1, (2024 - year) * 8000 + rng.integers(-9000, 9000, 300))
    frame["Year"], frame["Bathrooms"] = year, rng.choice([1, 1.5, 2, 2.5, 3], 300)
    frame["Garage"], frame["Pool"] = rng.integers(0, 2, 300), rng.choice(["Yes", "No"], 300)
    frame["Sold out"] = rng.random(300) < 0.3
    frame["Price"] = 30_000 + 9_000 * (frame.Latitude - 38) - frame.KM / 12 + 900 * frame.Bathrooms
    frame["Price"] += rng.normal(0, 500, 300)
    return xlnn.fit(frame, "Price", inputs=NAMES, hidden=0, seed=1, partition_order="random").model


@pytest.fixture(params=["en-US", "de-DE"])
def mark(request, browser):
    browser.speak(request.param)
    yield "," if request.param == "de-DE" else "."
    browser.speak("en-US")
    browser.resize(1100, 1000)


def predicted(model, *rows):
    return model.predict(read_cells(model.coding, rows).x).ravel()


def changed(**cells):
    return [cells.get(name, cell) for name, cell in zip(NAMES, USUAL, strict=True)]


def number_in(browser, box):
    return float(browser.each(box, "value")[0].replace(",", "."))


def row_in(browser):
    garage, pool, sold_out = browser.each("[role=switch]", "checked")
    numbers = [number_in(browser, box) for box in (LATITUDE, KM, YEAR, BATHROOMS)]
    return [browser.each(TOWN, "value")[0], *numbers, int(garage), "Yes" if pool else "No", sold_out]


def written(number, mark):
    return f"{number:,.0f}".replace(",", "." if mark == "," else ",")


def test_it_says_what_it_predicts_from_how_many_rows_and_how_well(browser, show, model, mark):
    show(model)
    tested = model.targets[0].tested
    assert f"predicts Price from the 8 values below. It learned from {model.facts['Rows']} rows" in text_of(
        browser, "p"
    )
    words = text_of(browser, "#quality")
    assert f"on {tested.rows} rows that it had not seen, it typically missed Price by {tested.rmse:.0f}." in words
    assert f"{tested.coverage * 100:.0f} times in 100" in words
    bounds = model.interval(read_cells(model.coding, [row_in(browser)]).x, 0.9)
    assert " to ".join(written(bound.item(), mark) for bound in bounds) in text_of(browser, "#result")
    assert "1995 to 2024" in text_of(browser, f"{YEAR}-hint")
    assert browser.each("[role=switch]", "labels[0].textContent") == ["Garage", "Pool", "Sold out"]


def test_a_model_that_is_no_better_than_the_average_says_so(browser, show, model):
    (target,) = model.targets
    show(replace(model, targets=(replace(target, tested=target.tested._replace(rmse=target.tested.deviation)),)))
    assert "do not rely on it" in text_of(browser, "#quality")


def test_assumed_values_are_marked_and_suit_those_entered(browser, show, model, mark):
    show(model)
    assert browser.each(".assumed label", "textContent") == NAMES
    for town in ("Lakeside", "Hilltop"):
        browser.choose(TOWN, town)
        assert number_in(browser, LATITUDE) == pytest.approx(PLACES[town], abs=0.02)
    for year in (1997, 2021):
        browser.type(YEAR, str(year))
        assert number_in(browser, KM) == pytest.approx((2024 - year) * 8000, abs=12_000)
        assert number_in(browser, LATITUDE) == pytest.approx(PLACES["Hilltop"], abs=0.02)
    assert browser.each(".field:not(.assumed) label", "textContent") == ["Town", "Year"]
    assert "6 assumed values" in text_of(browser, "#notes")
    assert_same(values(browser, "output"), predicted(model, row_in(browser)))
    browser.click("#again")
    browser.type(LATITUDE, "38.91")
    assert browser.each(TOWN, "value") == ["Lakeside"]
    browser.choose(TOWN, "Hilltop")
    assert browser.each(LATITUDE, "value") == ["38.91"]


def test_nothing_is_passed_off_as_suiting_a_rare_level_or_a_far_number(browser, show, model, mark):
    show(model)
    browser.choose(TOWN, "Lakeside")
    assert "may not suit" not in text_of(browser, "main")
    browser.choose(TOWN, "Hamlet")
    assert "7 assumed values may not suit this Town" in text_of(browser, "#notes")
    assert "may not suit" in text_of(browser, f"{LATITUDE}-hint")
    browser.click("#again")
    browser.type(YEAR, "1950")
    assert "may not suit this Year" in text_of(browser, "#notes")


def test_a_time_starts_at_its_latest_value_and_a_group_as_a_new_one(browser, show):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"Day": pd.date_range("2024-01-01", periods=40).repeat(6), "Shop": list("ABCDEF") * 40})
    frame["Sales"] = np.arange(240) / 10 + np.tile(np.arange(6), 40) + rng.normal(size=240)
    model = xlnn.fit(frame, "Sales", inputs=["Day", "Shop"], time="Day", group="Shop", hidden=0, seed=1).model
    show(model)
    day, shop = browser.each(".control > *", "value")
    assert (day > "2024-01-30", shop) == (True, "(a new one)")
    assert_same(values(browser, "output"), predicted(model, [day, "never seen"]))
    browser.choose("#input-2", "C")
    assert_same(values(browser, "output"), predicted(model, [day, "C"]))


def test_a_model_of_version_1_has_a_page_that_claims_nothing(browser, show, mark):
    model = xlnn.load(Path(__file__).parents[1] / "report/stored_models/version_1.xlsx").model
    show(model)
    assert np.isfinite(values(browser, "output")).all()
    assert "not recorded" in text_of(browser, "#quality")
    browser.type(f"#input-{[item.kind for item in model.coding.inputs].index('number') + 1}", "1")
    assert np.isfinite(values(browser, "output")).all()
    assert "may not suit" in text_of(browser, "#notes")


def test_a_thousands_mark_is_never_taken_for_a_decimal_mark_unasked(browser, show, model, mark):
    def driven(km):
        return changed(KM=km, Latitude=f"38{mark}55")

    show(model)
    expected, thousands = predicted(model, USUAL), "." if mark == "," else ","
    browser.type(KM, "46986")
    in_the_form = predicted(model, row_in(browser))
    for text in ("46.986,00", "46,986.00", "46 986", f"46{thousands}986"):
        browser.type(KM, text)
        assert_same(values(browser, "output"), in_the_form)
        assert_same(paste(browser, [driven(text)]), expected)
    browser.type(KM, f"46{mark}986")
    assert np.isnan(values(browser, "output")).all()
    browser.click(f"{KM}-message [data-mark='{thousands}']")
    assert number_in(browser, KM) == 46986
    assert np.isnan(paste(browser, [driven(f"46{mark}986"), driven(999)])).tolist() == [True, False]
    assert copy(browser) == []
    browser.click(f"#questions [data-mark='{thousands}']")
    assert_same(values(browser, "td[data-value]")[:1], expected)
    assert np.isnan(paste(browser, [driven(f"12{mark}345")])).all()
    browser.choose("#mark", thousands)
    assert_same(values(browser, "td[data-value]"), predicted(model, driven(12345)))


def test_three_real_decimals_need_no_question(browser, show, model, mark):
    show(model)
    assert_same(paste(browser, [changed(Latitude=f"38{mark}551")]), predicted(model, changed(Latitude=38.551)))


def test_one_cell_changes_neither_the_other_numbers_nor_the_copied_mark(browser, show, model, mark):
    show(model)
    other = "." if mark == "," else ","
    rows = [changed(Latitude=f"38{mark}55", Bathrooms=f"2{other}5"), changed(Latitude=f"38{mark}551")]
    expected = predicted(model, changed(Bathrooms=2.5), changed(Latitude=38.551))
    assert_same(paste(browser, rows), expected)
    cells = [line[0] for line in copy(browser)]
    assert other not in "".join(cells)
    assert_same([cell.replace(mark, ".") for cell in cells], expected)
    assert np.isnan(paste(browser, [changed(Latitude=38, KM=f"46{other}986", Bathrooms=f"2{other}5")])).all()


def test_no_number_is_stale(browser, show, model, mark):
    show(model)
    paste(browser, [USUAL])
    later = changed(KM=200_000)
    browser.type("#rows", "\t".join(map(str, later)))
    assert text_of(browser, "#table") == ""
    assert_same([line[0].replace(",", ".") for line in copy(browser)], predicted(model, later))
    browser.type("#rows", "nonsense")
    assert copy(browser) == []
    assert "Nothing was copied" in text_of(browser, "#status")


@pytest.mark.parametrize("is_reloaded", [False, True])
def test_after_back_the_numbers_are_those_of_the_boxes(browser, show, model, mark, tmp_path, is_reloaded):
    show(model)
    browser.choose(TOWN, "Lakeside")
    browser.type(KM, "1000")
    browser.click(GARAGE)
    paste(browser, [USUAL])
    if is_reloaded:
        browser.evaluate("addEventListener('unload', () => {})")  # such a page is not kept in memory
    (tmp_path / "other.html").write_text("<p>Another page")
    browser.open(tmp_path / "other.html")
    browser.back()
    assert_same(values(browser, "output"), predicted(model, row_in(browser)))
    has_rows = browser.each("#rows", "value") != [""]
    assert_same(values(browser, "td[data-value]"), predicted(model, USUAL) if has_rows else [])


def test_a_word_gets_a_message_at_its_field_and_either_mark_is_a_decimal_mark(browser, show, model, mark):
    show(model)
    for text in ("two", "2x", "1e", "2,5,1"):
        browser.type(BATHROOMS, text)
        assert text_of(browser, f"{BATHROOMS}-message") == f'Bathrooms "{text}" is not a number.'
        assert browser.each("[aria-invalid=true]", "id") == [BATHROOMS[1:]]
        assert np.isnan(values(browser, "output")).all()
    for text in ("2,5", "2.5"):
        browser.each(BATHROOMS, "select()")
        browser.press(*text)
        assert row_in(browser)[4] == 2.5
        assert_same(values(browser, "output"), predicted(model, row_in(browser)))


def test_stray_quotes_swallow_no_rows(browser, show, model):
    show(model)
    lines = ["\t".join(map(str, [*row, note])) for row, note in [(NAMES, "Note"), (USUAL, '"big'), (USUAL, '14"')]]
    browser.type("#rows", "\n".join(lines))
    browser.click("#predict")
    assert "line 2 joins several rows" in text_of(browser, "#status")
    assert len(paste(browser, [[*NAMES, "Note"], [*USUAL, "two\nlines"], [*USUAL, ""]])) == 2


def test_decimals_are_even(browser, show, model, mark):
    (target,) = model.targets
    tested = target.tested._replace(rmse=0.05)
    show(replace(model, targets=(replace(target, center=0.0, scale=1.0, low=-np.inf, tested=tested),)))
    paste(browser, [changed(KM=km) for km in range(0, 240_000, 9_000)])
    cells = browser.each("td:is([data-value], [data-lower], [data-upper])", "textContent")
    assert len(cells) == 3 * 27
    assert all(re.fullmatch(rf"-?\d+\{mark}\d{{3}}", cell) for cell in cells)


def test_it_works_by_keyboard_at_320_pixels(browser, show, model, mark):
    browser.resize(320, 568)
    show(model)
    browser.press("Tab", "Tab", "L", "Tab", "Enter", "Tab", *"9000", "Tab", *"2000", "Escape", "Tab", "Tab")
    garage = browser.each(GARAGE, "checked")[0]
    browser.press(" ")
    row = row_in(browser)
    assert (row[0], row[2], row[3] > 2019, row[5]) == ("Lakeside", 9000, True, int(not garage))
    assert browser.each(".field:not(.assumed) label", "textContent") == ["Town", "Latitude", "KM", "Garage"]
    assert_same(values(browser, "output"), predicted(model, row))
    browser.press("Tab", "Tab", "Tab", "Tab", *";".join(map(str, changed(Town="Nowhere"))), "Enter")
    browser.press(*";".join(map(str, USUAL)), "Tab", "Enter")
    assert_same(values(browser, "td[data-value]"), [np.nan, *predicted(model, USUAL)])
    assert browser.evaluate("document.documentElement.scrollWidth") <= 320
    browser.each(BATHROOMS, "focus()")
    assert browser.each(BATHROOMS, "offsetTop - scrollY") > browser.each("#answer", "getBoundingClientRect().bottom")


@pytest.mark.parametrize("to", EXPORTS)
def test_of_the_facts_an_export_holds_only_the_number_of_rows(model, to):
    facts = dict.fromkeys([*model.facts, "Setting: sheet", "Role: Salary", "Column's coding: KM", "New"], "secret")
    bare = replace(model, facts={"Rows": "180"})
    assert export_model(replace(model, facts=facts | bare.facts), to, None) == export_model(bare, to, None)
    if to != "html":
        assert export_model(replace(bare, typical=None, facts={}), to, None) == export_model(bare, to, None)
