import sys
from importlib.metadata import version
from pathlib import Path
from types import SimpleNamespace

import pytest
from lxml import etree
from support.vba_excel import VbaExcel

from xlnn.addin import commands, systems
from xlnn.addin.package import ribbon_xml


@pytest.fixture(scope="session")
def xlam(tmp_path_factory):
    path = tmp_path_factory.mktemp("built") / "xlnn.xlam"
    commands.build(path)
    return path


@pytest.fixture(scope="session")
def controls():
    """The ribbon's buttons, by tag."""
    return {each.get("tag"): each for each in etree.fromstring(ribbon_xml().encode()).iter("{*}button")}


@pytest.fixture
def computer(tmp_path, monkeypatch, xlam):
    """Makes a temporary folder the home of a user of "win32" or "darwin", and gives the add-in's places there."""
    home = tmp_path / "Zoë d'Été & fils"
    monkeypatch.setattr(Path, "home", lambda: home)
    monkeypatch.setattr(commands, "addin_bytes", xlam.read_bytes)

    def use(platform):
        prefix = home / "my env"
        prefix.mkdir(parents=True)
        monkeypatch.setattr(
            systems, "sys", SimpleNamespace(platform=platform, executable=sys.executable, prefix=prefix)
        )
        if platform == "win32":
            # xlwings' wheel for this system may have no DLLs.
            package = SimpleNamespace(version=version("xlwings"), files=[])
            monkeypatch.setattr(systems, "distribution", lambda name: package)
            monkeypatch.setenv("APPDATA", str(home / "AppData" / "Roaming"))
            for bits in (32, 64):
                (prefix / f"xlwings{bits}-{package.version}.dll").touch()
        else:
            (home / "Library/Group Containers/UBF8T346G9.Office").mkdir(parents=True)
        return systems.this_system()

    return use


@pytest.fixture
def start_excel(computer):
    """Installs the add-in, and loads the installed file into the interpreter."""

    def start(platform):
        system = computer("darwin" if platform == "mac" else "win32")
        commands.install()
        excel = VbaExcel(system.addin, platform)
        excel.system = system
        return excel

    return start
