"""The commands and flags of the xlnn command, and its help."""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, NoReturn

from xlnn.jobs import JOBS
from xlnn.jobs.uses import NEW_ROWS, refuse_unused
from xlnn.problems import Problem
from xlnn.settings import DECLARED, parse
from xlnn.settings.kinds import Names, PerColumn, Switch, as_word


class _Command(NamedTuple):
    usage: str
    help: str
    uses: tuple[str, ...]


COMMANDS = {name: _Command(job.usage, job.help, job.settings) for name, job in JOBS.items()} | {
    "predict": _Command(
        "BOOK DATA",
        "predict the rows of a file with a workbook's stored model, as CSV",
        ("model", "sheet", "range", *NEW_ROWS, "encoding", "overwrite"),
    ),
    "export": _Command(
        "BOOK --to FORMAT --out FILE", "write a workbook's stored model for use elsewhere", ("model", "overwrite")
    ),
    "example": _Command("[NAME]", "write a workbook that is ready to train, or a blank one", ("overwrite",)),
    "addin": _Command("ACTION", "install, remove, check or build the Excel add-in", ("overwrite",)),
}
_EXPORTS = ("html", "js", "python", "pmml", "weights", "workbook")
_EXAMPLES = ("blank", "houses", "churn", "sales", "ozone", "parity")
_ACTIONS = ("install", "remove", "check", "build")
_DATA = "a workbook (.xlsx, .xlsm, .xls, .xlsb, .ods) or a text file (.csv, .tsv, .txt, .dat, .data)"
_BOOK = "an .xlsx or .xlsm file"
_MAIN_SETTINGS = 10


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise Problem(f"{message[0].upper()}{message[1:]}. See {self.prog} --help.")


def parse_arguments(arguments: Sequence[str]) -> argparse.Namespace:
    """The settings among them are in `given`, as they were typed."""
    args, strays = parser().parse_known_args(list(_joined(arguments)))
    for stray in strays:
        if stray.startswith("--"):
            name = as_word(stray[2:].partition("=")[0])
            refuse_unused(" ".join(filter(None, ["xlnn", args.command])), [name], ())
            parse(name, None)
        raise Problem(
            f"xlnn does not know what to do with {stray}. Put commas between the items of a list, and quotes around a "
            "name with spaces. See xlnn --help."
        )
    # A list that is given twice has the items of both.
    args.given = {
        name: ",".join(value) if isinstance(value, list) else value
        for name, value in vars(args).items()
        if name in DECLARED
    }
    return args


def _joined(arguments: Sequence[str]) -> Iterator[str]:
    """Each setting as --name=value, or argparse would take -[@Cost] for a flag, and a file for a switch's value."""
    waiting = list(reversed(arguments))
    while waiting:
        argument = waiting.pop()
        flag, equals, value = argument.partition("=")
        name = as_word(flag[2:]) if flag.startswith("--") else ""
        if name not in DECLARED:
            yield argument
            continue
        following = waiting[-1] if waiting else "--"
        is_switch = isinstance(DECLARED[name].kind, Switch)
        if not equals and not following.startswith("--") and not (is_switch and _is_no_value(following)):
            equals, value = "=", waiting.pop()
        if is_switch and not equals:
            equals, value = "=", "on"
        yield _flag(name) + equals + value


def _is_no_value(argument: str) -> bool:
    """Whether what follows a switch is a file, or the name of an example or an action."""
    return bool(Path(argument).suffix) or argument.lower() in (*_EXAMPLES, *_ACTIONS)


def parser() -> argparse.ArgumentParser:
    top = _Parser(
        prog="xlnn",
        description="Neural networks for Excel workbooks.",
        epilog="To try it: xlnn example houses, and then xlnn run houses.xlsx. Each command has a --help of its own.",
        allow_abbrev=False,
    )
    top.add_argument("--version", action="store_true", help="show the version")
    commands = top.add_subparsers(dest="command", metavar="COMMAND")
    for name, (needs, does, uses) in COMMANDS.items():
        command = commands.add_parser(
            name, help=does, description=does, usage=f"xlnn {name} {needs} [options]", allow_abbrev=False
        )
        _add_files(command, name)
        _add_settings(command, uses)
    return top


def _add_files(command: argparse.ArgumentParser, name: str) -> None:
    add = command.add_argument
    if name == "predict":
        add("book", metavar="BOOK", type=Path, help="the workbook that holds the model")
        add("data", metavar="DATA", type=Path, help=_DATA)
        add("--out", metavar="FILE", type=Path, help="default: standard output")
    elif name == "export":
        add("book", metavar="BOOK", type=Path, help="the workbook that holds the model")
        add("--to", choices=_EXPORTS, type=str.lower, required=True)
        add("--out", metavar="FILE", type=Path, required=True)
    elif name == "example":
        add("name", nargs="?", choices=_EXAMPLES, type=str.lower, default="houses")
        add("--out", metavar="BOOK", type=Path, help="default: the example's name with .xlsx")
    elif name == "addin":
        add("action", choices=_ACTIONS)
        add("--out", metavar="FILE", type=Path, help="where build writes, by default xlnn.xlam; or check's report")
        add("--report", action="store_true", help="have check write a report to send, into your user folder")
    else:
        if JOBS[name].takes_data:
            add("files", metavar="DATA", type=Path, nargs=1, help=_DATA)
            add("--targets-from", metavar="FILE", type=Path, help="take the outputs from a second file")
        else:
            add("files", metavar="BOOK", type=Path, nargs="+" if JOBS[name].usage == "BOOK..." else 1, help=_BOOK)
        add("--out", metavar="BOOK", type=Path, help="save the workbook here, and leave the original as it is")
        add("--json", action="store_true", help="print the result as one JSON object")


def _add_settings(command: argparse.ArgumentParser, names: Sequence[str]) -> None:
    titles = ["main settings"] * _MAIN_SETTINGS + [DECLARED[name].group.lower() for name in names[_MAIN_SETTINGS:]]
    groups = {title: command.add_argument_group(title) for title in dict.fromkeys(titles)}
    for name, title in zip(names, titles, strict=False):
        declared = DECLARED[name]
        is_list = isinstance(declared.kind, Names | PerColumn)
        default = "" if declared.default is None or declared.by_method else declared.kind.show(declared.default)
        groups[title].add_argument(
            _flag(name),
            action="append" if is_list else "store",
            default=argparse.SUPPRESS,
            metavar="|".join(declared.kind.options) or ("LIST" if is_list else "VALUE"),
            help=(declared.help if default == "" else f"{declared.help} Default: {default}.").replace("%", "%%"),
        )


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")
