"""The named LAMBDAs that predict from the stored model, made from lambdas.txt."""

import re
from importlib.resources import files
from string import Template

from xlnn import limits
from xlnn.export.equation import DATE_SHIFT, LEVEL, array_constant, in_full
from xlnn.export.instead import no_interval, no_probability
from xlnn.export.new_levels import ACCENTS, UNCOMPARED, WIDE_DIGITS
from xlnn.export.reading import DASHES, ERROR_WORDS, GAP_WORDS
from xlnn.network.layers import BELLS, EXP_CEILING
from xlnn.output_kind import Classes
from xlnn.report.stored import format as form

OFFERED = ("PREDICT", "INTERVAL", "PROBABILITY")
"""The LAMBDAs that are for users. The others are their steps."""
_CELLS_IN_A_BLOCK = 1_000_000
_NEWER = (
    "BYROW|CHOOSECOLS|CHOOSEROWS|DROP|HSTACK|LAMBDA|LET|MAKEARRAY|MAP|NUMBERVALUE|REDUCE|SEQUENCE|TAKE|UNICHAR|VSTACK"
    "|ISOMITTED|UNICODE|XMATCH"
)
"""The functions that the file format knows by a prefix."""
_TOKEN = re.compile(
    rf'(?P<text>"[^"]*")|\s+|@(?P<optional>\w+)\?|@(?P<variable>\w+)|~(?P<step>\w+)|\b(?P<newer>{_NEWER})(?=\()'
    r"|\[(?P<table>\w+)(?::(?P<heading>[^\]]+))?\]"
)


def lambda_names(model_name: str, classes: Classes | None = None) -> dict[str, str]:
    """The OFFERED names and their steps, each with its formula as the file holds it."""

    def name(step: str) -> str:
        return f"{model_name}_{step}" if step in OFFERED else f"{model_name}_Step_{step}"

    def translated(token: re.Match[str]) -> str:
        match token.lastgroup:
            case "optional":
                return f"_xlop.{token['optional']}"
            case "variable":
                return f"_xlpm.{token['variable']}"
            case "step":
                return name(token["step"])
            case "newer":
                return f"_xlfn.{token['newer']}"
            case "table":
                return form.range_name(model_name, token["table"])
            case "heading":
                return str(form.NAMED[token["table"]].place(token["heading"]))
        return token["text"] or ""

    source = re.sub(r"(?m)^#.*", "", files(__package__).joinpath("lambdas.txt").read_text("utf-8"))
    filled = Template(source).substitute(
        gap_rule=_rule("A gap"),
        unknown_rule=_rule("An unknown level"),
        dash_rule=_rule("A lone dash"),
        link=_rule("Link"),
        classes=_class_names(classes),
        no_interval=no_interval(f"{model_name}_PROBABILITY"),
        no_probability=no_probability(f"{model_name}_INTERVAL"),
        bells=array_constant(list(BELLS)),
        dashes=array_constant(DASHES),
        gap_words=array_constant(GAP_WORDS),
        errors=array_constant(ERROR_WORDS),
        accents=ACCENTS,
        uncompared=UNCOMPARED,
        wide_digits=WIDE_DIGITS,
        largest=in_full(limits.NUMBER),
        level=LEVEL,
        sheet_rows=limits.SHEET_ROWS,
        shift=DATE_SHIFT,
        width=form.WIDTH,
        rows_around=form.ROWS_AROUND,
        no_limit=form.NONE,
        block=_CELLS_IN_A_BLOCK,
        exp_ceiling=f"{EXP_CEILING:g}",
    )
    _, *pieces = re.split(r"(?m)^(\w+) = ", filled)
    return {name(step): _TOKEN.sub(translated, text) for step, text in zip(pieces[::2], pieces[1::2], strict=True)}


def _class_names(classes: Classes | None) -> str:
    """A row of them, or one empty text for an amount."""
    if classes is None:
        return '{""}'
    return array_constant(classes.names) if classes.is_number else "~Target([Targets:Class])"


def _rule(item: str) -> str:
    return f"INDEX([Model], {form.MODEL_ITEMS.index(item) + 1}, [Model:Value])"
