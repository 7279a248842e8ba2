import errno
import multiprocessing
import os
import stat
import sys

import openpyxl
import pytest
from support.books import broken_rules, data_book, edit, pack, parts, report, run, sheet_names, value

from xlnn.hosts.file import FileHost
from xlnn.hosts.file.archive import Package
from xlnn.problems import Problem

BOOK = "xl/workbook.xml"
COMPOUND_FILE = bytes.fromhex("d0cf11e0a1b11ae1") + bytes(600)
posix_only = pytest.mark.skipif(os.name != "posix", reason="uses links, modes or fork")


@pytest.fixture
def path(tmp_path):
    return data_book(tmp_path / "book.xlsx")


def type_in(path, sheet, address, content):
    book = openpyxl.load_workbook(path)
    book[sheet][address] = content
    book.save(path)


def with_link(path, part, kind):
    edit(path, part, "</Rel", f'<Relationship Id="x" Type="http://schemas.invalid/{kind}" Target="x"/></Rel')


def strict(path):
    old, new = b"schemas.openxmlformats.org/spreadsheetml/2006", b"purl.oclc.org/ooxml/spreadsheetml"
    pack(path, {name: part.replace(old, new) for name, part in parts(path).items()})


READABLE = {
    "open in Excel": lambda path: path.with_name("~$book.xlsx").touch(),
    "open in LibreOffice": lambda path: path.with_name(".~lock.book.xlsx#").touch(),
    "is read-only": lambda path: path.chmod(0o444),
    "signed": lambda path: with_link(path, "_rels/.rels", "digital-signature/origin"),
    "Strict": strict,
    "structure": lambda path: edit(path, BOOK, "<bookViews>", '<workbookProtection lockStructure="1"/><bookViews>'),
    "password": lambda path: edit(path, BOOK, "<workbookPr", '<fileSharing reservationPassword="CC1A"/><workbookPr'),
    "shared": lambda path: with_link(path, "xl/_rels/workbook.xml.rels", "revisionHeaders"),
}


@pytest.mark.parametrize("message", READABLE)
def test_a_file_that_must_not_change_is_read_but_not_written(path, message):
    READABLE[message](path)
    before, beside = path.read_bytes(), set(path.parent.iterdir())
    host = FileHost(path, path)
    assert host.read("Data").cells[1, 0] == 1.5
    for attempt in host.check_writable, lambda: host.write([report()], ""):
        with pytest.raises(Problem, match=message):
            attempt()
    assert (path.read_bytes(), set(path.parent.iterdir())) == (before, beside)


@pytest.mark.parametrize("state", ["open in Excel", "is read-only"])
def test_such_a_file_can_be_copied(path, state):
    READABLE[state](path)
    for _ in range(2):
        run(path, out=path.with_name("out.xlsx"))
    assert sheet_names(path.with_name("out.xlsx")) == ["Data", "NNP_Output"]


def binary(path):
    content = parts(edit(path, "_rels/.rels", "workbook.xml", "workbook.bin"))
    pack(path, content | {"xl/workbook.bin": b"\x83\x01"})


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda path: path.write_bytes(COMPOUND_FILE + "EncryptedPackage".encode("utf-16-le")), "encrypted"),
        (lambda path: path.write_bytes(COMPOUND_FILE), r"\.xls format"),
        (binary, r"\.xlsb"),
        (lambda path: pack(path, {"mimetype": "application/vnd.oasis.opendocument.spreadsheet"}), "OpenDocument"),
        (lambda path: pack(path, {"notes.txt": "text"}), "not a workbook"),
        (lambda path: path.write_text("a,b\n1,2\n"), "not a workbook"),
        (lambda path: path.write_bytes(b""), "not a workbook"),
        (lambda path: path.write_bytes(path.read_bytes()[:2000]), "damaged"),
        (lambda path: path.unlink(), "no file"),
        (lambda path: path.unlink() or path.mkdir(), "folder"),
    ],
)
def test_what_is_not_a_workbook(path, make, message):
    make(path)
    with pytest.raises(Problem, match=message):
        FileHost(path, path)


@pytest.mark.parametrize(
    ("out", "message"), [("none/out.xlsx", "no folder"), ("out.xls", r"\.xlsx"), (".", "is a folder")]
)
def test_where_nothing_can_be_saved(path, out, message):
    with pytest.raises(Problem, match=message):
        FileHost(path, path.parent / out).check_writable()


def test_a_sharing_violation(path, monkeypatch):
    def refuse(*_):
        raise PermissionError(errno.EACCES, "The file is being used by another process")

    before = path.read_bytes()
    monkeypatch.setattr(os, "replace", refuse)
    with pytest.raises(Problem, match="open in another program"):
        run(path)
    assert (path.read_bytes(), list(path.parent.iterdir())) == (before, [path])


def test_the_same_command_works_again_also_with_new_data(path):
    out = path.with_name("out.xlsx")
    run(path, out=out)
    type_in(path, "Data", "A2", 9)
    before = path.read_bytes()
    run(path, report(2.0), out=out)
    assert (value(out, "Data", 1, 0), value(out, "NNP_Output", 4, 1)) == (9, 2)
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    "make",
    [
        lambda path, out: data_book(out, lambda book, sheet: sheet.write("B1", "other")),
        lambda path, out: out.write_text("notes"),
        lambda path, out: run(data_book(path.with_name("other.xlsx")), out=out),
        lambda path, out: run(path, out=out) or type_in(out, "Data", "B1", "mine"),
        lambda path, out: run(path, out=out) or run(out, report(name="NNP_Search", named=None)),
        lambda path, out: run(path, report(name="NNP_Stored"), out=out),
        lambda path, out: run(path, out=out) or edit(out, BOOK, 'name="Data"', 'name="Mine"'),
    ],
    ids=["another workbook", "another file", "another source's results", "edited", "worked on", "a model", "renamed"],
)
def test_an_out_that_holds_anything_else_is_not_destroyed(path, make):
    make(path, out := path.with_name("out.xlsx"))
    before = out.read_bytes()
    with pytest.raises(Problem, match="exists already"):
        run(path, out=out)
    assert out.read_bytes() == before


@posix_only
def test_links_are_followed_and_permissions_kept(path):
    path.chmod(0o640)
    (link := path.with_name("link.xlsx")).symlink_to(path)
    run(link)
    run(path, out=path.with_name("copy.xlsx"))
    assert link.is_symlink()
    assert sheet_names(path) == ["Data", "NNP_Output"]
    assert {stat.S_IMODE(file.stat().st_mode) for file in path.parent.iterdir()} == {0o640}


def test_a_full_disk(path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = path.read_bytes()
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(Problem, match="is as it was: No space left"):
        run(path)
    assert (path.read_bytes(), list(path.parent.iterdir())) == (before, [path])


def in_another_process(work):
    process = multiprocessing.get_context("fork").Process(target=work)
    process.start()
    process.join()
    return process.exitcode


@posix_only
@pytest.mark.parametrize("room", [0, 3000, 8000])
def test_a_disk_that_fills_up_on_the_way(path, room):
    def work():
        import resource

        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
        with pytest.raises(Problem, match="is as it was"):
            run(path, report(rows=500))

    before = path.read_bytes()
    assert in_another_process(work) == 0
    assert (path.read_bytes(), list(path.parent.iterdir())) == (before, [path])


@posix_only
def test_killed_at_every_step_of_a_save(path):
    """The process ends, with no tidying up, before its first, second, third... call that touches the file."""
    before, outcomes = path.read_bytes(), []

    def work():
        calls = iter(range(len(outcomes)))

        def watch(frame, event, called):
            touches = event == "c_call" and called.__name__ in ("open", "flush", "fsync", "chmod", "replace", "seek")
            on_disk = "io" in str(type(getattr(called, "__self__", None))) and "Buffered" in repr(called)
            if touches and (on_disk or called.__module__ == "posix") and next(calls, None) is None:
                os._exit(9)

        sys.setprofile(watch)
        run(path)

    run(path, out=path.with_name("warm.xlsx"))
    path.with_name("warm.xlsx").unlink()
    while in_another_process(work) == 9:
        outcomes.append("old" if path.read_bytes() == before else "new")
        assert outcomes[-1] == "old" or (value(path, "NNP_Output", 4, 1) == 1 and broken_rules(path) == [])
        path.write_bytes(before)
    assert set(outcomes) == {"old", "new"}
    assert list(path.parent.iterdir()) == [path]


def test_edits_saved_during_a_run_are_kept(path):
    run(path, report(name="NN_Setup", named=None))
    host = FileHost(path, path)
    type_in(path, "Data", "B1", "meanwhile")
    type_in(path, "NN_Setup", "B5", 77)
    assert host.read("Data").cells.shape == (3, 1)
    kept, changed = host.write([report(name="NN_Setup", named=None), report()], "NNP_Output")
    assert "'NN_Setup (kept)'" in kept
    assert "as it was at the start" in changed
    assert (value(path, "Data", 0, 1), value(path, "NN_Setup (kept)", 4, 1)) == ("meanwhile", 77)


@pytest.mark.parametrize("times", [1, 99])
def test_edits_saved_during_the_save_are_kept(path, monkeypatch, times):
    save, edits = Package.save, []

    def interrupted(package, archive, but):
        save(package, archive, but)
        if len(edits) < times:
            edits.append("edit")
            type_in(path, "Data", "B1", len(edits))

    monkeypatch.setattr(Package, "save", interrupted)
    if times == 1:
        run(path)
    else:
        with pytest.raises(Problem, match="keeps saving"):
            run(path)
    assert value(path, "Data", 0, 1) == len(edits)
    assert ("NNP_Output" in sheet_names(path)) == (times == 1)


def test_a_file_that_is_opened_during_the_run(path):
    host = FileHost(path, path)
    host.check_writable()
    path.with_name("~$book.xlsx").touch()
    with pytest.raises(Problem, match="open in Excel"):
        host.write([report()], "")


@posix_only
def test_runs_at_the_same_time_all_arrive(path):
    names, context = [f"M{number}_Output" for number in range(6)], multiprocessing.get_context("fork")
    together = context.Barrier(len(names))

    def work(name):
        host = FileHost(path, path)
        together.wait(60)
        host.write([report(rows=500, name=name, named=None)], name)

    processes = [context.Process(target=work, args=[name]) for name in names]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
    assert sorted(sheet_names(path)) == sorted(["Data", *names])
    assert broken_rules(path) == []
