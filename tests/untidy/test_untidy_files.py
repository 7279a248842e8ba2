"""Tables as people save them give the clean table's model and predictions, through the command and Python."""

import json

import pandas as pd
import pytest
from openpyxl.utils.datetime import CALENDAR_MAC_1904
from openpyxl.worksheet.table import Table
from support.untidy import HEADINGS, RECORDS, TABLE, text_file, with_column, workbook, written

import xlnn

TOTAL = ["Total", None, None, None, None, sum(row[-1] for row in RECORDS)]
GERMAN = written(
    Sold=lambda day: f"{day:%d.%m.%Y}",
    Size=lambda size: str(size).replace(".", ","),
    Share=lambda share: f"{100 * share:.0f} %",
    Price=lambda price: f"{price:,.2f} €".translate(str.maketrans(",.", ".,")),
)
AMERICAN = written(
    Sold=lambda day: f"{day.month}/{day.day}/{day.year}",
    Size=" {} ".format,
    Share="{:.0%}".format,
    Price="${:,.2f}".format,
)


def titled(sheet):
    sheet.title = "Ann's  sales (2)"
    sheet.move_range("A1:F31", rows=4, cols=2)
    sheet["C2"] = "Houses sold"
    sheet.merge_cells("C2:H3")


def excel_table(sheet):
    sheet["F32"] = "=SUBTOTAL(109,F2:F31)"
    sheet.add_table(Table(displayName="Sales", ref="A1:F32", totalsRowCount=1))


def merged_headings(sheet):
    sheet["B2"], sheet["C2"], sheet["D2"], sheet["B1"] = "Sold", "Size", "Share", "Facts"
    for cells in "A1:A2", "B1:D1", "E1:E2", "F1:F2":
        sheet.merge_cells(cells)


def hidden(sheet):
    sheet.row_dimensions[5].hidden = True
    sheet.auto_filter.ref = "A1:F31"


def beside(sheet):
    sheet["H1"], sheet["I1"], sheet["H2"], sheet["I2"], sheet["H3"], sheet["I3"] = "Town", "Tax", "Ash", 1, "Köln", 2
    sheet["H9"] = "ask Ann about the tax"


def other_spellings():
    forms = iter([str.upper, " {} ".format, str.lower, "{}\u00a0".format])
    return written(Town=lambda town: next(forms, str)(town))


FILES = {
    "German text": lambda: text_file(GERMAN, encoding="cp1252", delimiter=";"),
    "American text": lambda: text_file(AMERICAN, encoding="utf-8-sig"),
    "Unicode text": lambda: text_file(TABLE, "sales.txt", "utf-16", delimiter="\t"),
    "title, gaps and total": lambda: text_file([["Sales"], [], *TABLE[:9], [], *TABLE[9:], TOTAL], lineterminator="\r"),
    "empty column": lambda: text_file([[*row[:2], "", *row[2:]] for row in TABLE]),
    "headings in capitals": lambda: text_file([[f" {text.upper()}" for text in HEADINGS], *RECORDS]),
    "levels in other letter case": lambda: text_file(other_spellings()),
    "an id": lambda: text_file(with_column("ID", lambda n, _: n + 1)),
    "names": lambda: text_file(with_column("Buyer", lambda n, _: f"Buyer {n}")),
    "a constant": lambda: text_file(with_column("Year", lambda *_: 2023)),
    "rows without a target": lambda: text_file([*TABLE, *(row[:-1] for row in RECORDS[:3])]),
    "numbers stored as text": lambda: workbook(AMERICAN),
    "day counts, ones and zeros": lambda: workbook(written(Sold=lambda day: day.toordinal() - 693594, New=int)),
    "merged title, not at A1": lambda: workbook(TABLE, titled),
    "merged headings": lambda: workbook([HEADINGS, [], *RECORDS], merged_headings),
    "Excel table with a total row": lambda: workbook([*TABLE, TOTAL], excel_table),
    "hidden rows": lambda: workbook(TABLE, hidden),
    "a table and a note beside": lambda: workbook(TABLE, beside),
    "1904 dates": lambda: workbook(TABLE, lambda sheet: setattr(sheet.parent, "epoch", CALENDAR_MAC_1904)),
}


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    frame = pd.DataFrame(RECORDS, columns=HEADINGS)
    fit = xlnn.fit(frame, "Price", hidden=2, epochs=5, simulate_rows=0)
    fit.save(book := tmp_path_factory.mktemp("clean") / "clean.xlsx")
    return book, fit.scores.sse.to_dict(), fit.predict(frame).tolist()


def errors(result):
    return {partition: figures["sse"] for partition, figures in result["scores"].items()}


@pytest.mark.parametrize("kind", FILES)
def test_a_file_gives_the_clean_tables_model_and_predictions(command, clean, kind):
    book, sse, predictions = clean
    file = FILES[kind]()
    assert errors(command.train(file)) == errors(command.run()) == sse
    assert command.predict(file, book=book)[0][: len(RECORDS)] == pytest.approx(predictions, rel=1e-12)


def test_untidy_new_rows_are_scored_on_a_sheet(command, clean):
    def sse(rows, **saving):
        """With the sizes in another order, or these would be the training rows, which get no score."""
        sizes = [row[2] for row in rows[:0:-1]]
        new = text_file(
            [HEADINGS, *([*row[:2], size, *row[3:]] for row, size in zip(rows[1:], sizes, strict=True))], **saving
        )
        printed = command("score", clean[0], "--new-data", new, "--out", "scored.xlsx", "--json")
        return json.loads(printed)["scores"]["new"]["sse"]

    assert sse(GERMAN, encoding="cp1252", delimiter=";") == sse(TABLE) > 0


@pytest.mark.parametrize("rows", [GERMAN, AMERICAN, [*TABLE, TOTAL]])
def test_an_untidy_frame_gives_the_clean_tables_model(clean, rows):
    fit = xlnn.fit(pd.DataFrame(rows[1:], columns=rows[0]), "Price", hidden=2, epochs=5)
    assert fit.scores.sse.to_dict() == clean[1]
