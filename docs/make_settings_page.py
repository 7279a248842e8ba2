"""Writes settings.md from the declarations of the settings."""

from pathlib import Path

from xlnn.report.setup.contents import MAIN_SETTINGS
from xlnn.settings import DECLARED, METHODS
from xlnn.settings.declare import Declaration, When

INTRODUCTION = """# Settings

This page is made from the code by `python docs/make_settings_page.py`.

A setting has one name everywhere: `learning_rate` on NN_Setup and as a Python keyword, and `--learning-rate` as a flag.
Letter case does not matter in a value, and a list has commas between its items.

On NN_Setup, the roles of columns, and their `coding`, `bounds` and direction, are in the table of columns. The main
choices are {main}.
The other settings are folded into the groups below. To open one, click its + in the left margin. When xlnn writes the
sheet, it opens each group that holds a setting that you changed.

A setting that would have no effect is grey on the sheet, and is refused as a flag or keyword. When settings are given
without `method`, the first of these that takes them all is used: {methods}.
"""


def shown(declared: Declaration, value: object) -> str:
    text = "" if value is None else declared.kind.show(value)
    return f"`{text:.12g}`" if isinstance(text, float) else f"`{text}`" if text != "" else ""


def condition(need: When) -> str:
    values = " or ".join(shown(DECLARED[need.setting], value) or "empty" for value in need.values)
    return f"`{need.setting}` is not {values}" if need.unless else f"`{need.setting}` is {values}"


def row(name: str, declared: Declaration) -> str:
    own = [f"{method}: {shown(declared, value)}" for method, value in declared.by_method.items()]
    defaults = "; ".join([shown(declared, declared.default), *own])
    needs = " and ".join(map(condition, declared.needs))
    meaning = declared.help + (f" Only when {needs}." if needs else "")
    return f"| `{name}` | {declared.label} | {declared.kind.expects} | {defaults} | {meaning} |"


def names(words: tuple[str, ...]) -> str:
    return ", ".join(f"`{word}`" for word in words)


def page() -> str:
    lines = [INTRODUCTION.format(main=names(MAIN_SETTINGS), methods=names(METHODS))]
    for group in dict.fromkeys(declared.group for declared in DECLARED.values()):
        lines += [f"## {group}\n", "| setting | label | values | default | meaning |", "|---|---|---|---|---|"]
        lines += [row(name, declared) for name, declared in DECLARED.items() if declared.group == group]
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    Path(__file__).with_name("settings.md").write_text(page(), "utf-8")
