"""The xlnn command: what each of its commands calls, and how results and problems are shown."""

import io
import json
import math
import os
import sys
from argparse import Namespace
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from xlnn.cli.arguments import parse_arguments, parser
from xlnn.jobs import JOBS, Outcome
from xlnn.problems import OUT_OF_MEMORY, CannotSave, Problem
from xlnn.progress import Progress, quiet
from xlnn.settings import parse

# The modules that do the work are imported by the command that needs them, which keeps --help quick.

_MENDABLE, _INTERRUPTED = 2, 130


def main(arguments: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Not every console can show every letter of a heading.
        sys.stdout.reconfigure(errors="replace")
    try:
        args = parse_arguments(sys.argv[1:] if arguments is None else arguments)
        status = _run_jobs(args) if args.command in JOBS else _run_other(args)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader, such as head, has all that it wants; Python's own last flush must not fail too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (Problem, MemoryError, OSError) as error:
        print(_message(error), file=sys.stderr)
        return _MENDABLE
    except KeyboardInterrupt:
        print("Stopped. No file is left half written.", file=sys.stderr)
        return _INTERRUPTED
    return status


def _message(error: Problem | MemoryError | OSError) -> str:
    if isinstance(error, MemoryError):
        return OUT_OF_MEMORY
    if isinstance(error, OSError):
        return f"{error.filename or 'A file'} cannot be used: {error.strerror or error}. Check its name and its disk."
    return (
        f"{error} The flag --out names the file to save. See also --overwrite."
        if isinstance(error, CannotSave)
        else str(error)
    )


def _run_jobs(args: Namespace) -> int:
    if len(args.files) > 1:
        return _run_queue(args)
    result, _ = _run_job(args, args.files[0])
    if args.json:
        print(json.dumps(result, indent=2))
    return 0


def _run_queue(args: Namespace) -> int:
    """A bad book does not stop the rest, and Ctrl+C does."""
    if args.out:
        raise Problem("--out takes one workbook, and several were given. Leave it out to change each in place.")
    results, status = {}, 0
    for file in dict.fromkeys(args.files):
        try:
            results[str(file)], interrupted = _run_job(args, file)
        except (Problem, MemoryError, OSError) as error:
            print(f"{file}: {_message(error)}", file=sys.stderr)
            results[str(file)], interrupted, status = {"problem": _message(error)}, False, _MENDABLE
        if interrupted:
            print(f"Stopped after {file}.", file=sys.stderr)
            status = _INTERRUPTED
            break
    if args.json:
        print(json.dumps({"books": results}, indent=2))
    return status


def _run_job(args: Namespace, file: Path) -> tuple[dict[str, object], bool]:
    """What --json prints, and whether Ctrl+C cut the training short."""
    from xlnn.jobs.on_files import run_on_file

    with _progress_bar() as progress:
        book, outcome = run_on_file(args.command, file, args.given, args.out, vars(args).get("targets_from"), progress)
    if not args.json:
        notes = [f"Note: {note}" for note in outcome.notes]
        print(*outcome.summary, *notes, f"Saved {book}. Open it at {outcome.sheets[0]}.", sep="\n")
    return {"workbook": str(book), **_as_json(outcome)}, bool(outcome.figures.get("interrupted"))


def _run_other(args: Namespace) -> int:
    overwrite = bool(parse("overwrite", args.given.get("overwrite")))
    if args.command == "predict":
        from xlnn.jobs.predict import predict

        for note in predict(args.book, args.data, args.out or sys.stdout.buffer, args.given):
            print(f"Note: {note}", file=sys.stderr)
    elif args.command == "export":
        from xlnn.hosts.file import FileHost
        from xlnn.jobs.export import export
        from xlnn.jobs.output_file import check_is_no_input

        check_is_no_input(args.out, args.book)
        model = parse("model", args.given.get("model"))
        print(*export(FileHost(args.book, args.book), args.to, args.out, model, overwrite).summary, sep="\n")
    elif args.command == "example":
        from xlnn.jobs.examples import EXAMPLES, write_example

        book = args.out or Path(f"{args.name}.xlsx")
        write_example(args.name, book, overwrite)
        job = EXAMPLES[args.name].job if args.name in EXAMPLES else "run"
        print(f"Saved {book}. Its first sheet says what to do. Without the add-in, use: xlnn {job} {book}")
    elif args.command == "addin":
        print(_run_addin(args.action, args.out, args.report, overwrite))
    else:
        from xlnn import __version__

        print(f"xlnn {__version__}" if args.version else parser().format_help())
    return 0


def _run_addin(action: str, out: Path | None, report: bool, overwrite: bool) -> str:
    from xlnn.addin import check_report, commands

    if action == "check":
        return commands.check(out or (check_report.default_report() if report else None), overwrite)
    if report:
        raise Problem(f"--report has no effect on addin {action}. Leave it out, or use addin check.")
    if action == "build":
        return commands.build(out or Path("xlnn.xlam"), overwrite)
    if out:
        raise Problem(f"--out has no effect on addin {action}. Leave it out, or use addin build.")
    return commands.install() if action == "install" else commands.remove()


def _as_json(outcome: Outcome) -> dict[str, object]:
    def valid(value: object) -> object:
        """JSON has no NaN, so an undefined figure is null."""
        if isinstance(value, Mapping):
            return {key: valid(item) for key, item in value.items()}
        if hasattr(value, "tolist"):
            value = value.tolist()
        if isinstance(value, list | tuple):
            return [valid(item) for item in value]
        return None if isinstance(value, float) and not math.isfinite(value) else value

    figures = {key: valid(value) for key, value in outcome.figures.items()}
    return {**figures, "summary": outcome.summary, "sheets": outcome.sheets, "notes": outcome.notes}


@contextmanager
def _progress_bar() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield quiet
        return
    from tqdm import tqdm

    with tqdm(total=1.0, leave=False, miniters=0, bar_format="{percentage:3.0f}% |{bar:24}| {elapsed} {desc}") as bar:

        def show(share: float, doing: str) -> None:
            bar.set_description_str(doing, refresh=False)
            bar.update(min(1.0, max(0.0, share)) - bar.n)

        yield show
