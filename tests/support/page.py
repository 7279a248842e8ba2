"""What a user does with the exported page."""

import csv
import io


def values(browser, selector):
    return [float(text or "nan") for text in browser.each(selector, "dataset.value")]


def paste(browser, rows, separator="\t"):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(rows)
    browser.type("#rows", text.getvalue())
    browser.click("#predict")
    return values(browser, "td[data-value]")


def text_of(browser, selector):
    return " ".join(browser.each(selector, "textContent"))


def copy(browser):
    """The cells that Copy leaves on the clipboard."""
    browser.evaluate("navigator.clipboard.writeText('')")
    browser.click("#copy")
    return [line.split("\t") for line in browser.evaluate("navigator.clipboard.readText()").splitlines()]
