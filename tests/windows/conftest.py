"""The ZIP, installed under Wine. XLNN_WINDOWS_PYTHON names a folder of Python for Windows, as .ci/run sets it."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path
from subprocess import DEVNULL, PIPE, STDOUT

import pytest
from support.tools import lacking, need

_USER = "Zoë d'Été & fils"
_SECONDS = 300


class Wine:
    def __init__(self, prefix):
        self.prefix = prefix
        self.home = prefix / "drive_c" / "users" / _USER
        self.installed = self.home / "AppData/Local/Programs/xlnn"
        self.addin = self.home / "AppData/Roaming/Microsoft/Excel/XLSTART/xlnn.xlam"
        self.download = self.home / "Téléchargements" / "xlnn (1)"
        self.environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(prefix.parent),
            "USER": _USER,
            "LC_ALL": "C.UTF-8",
            "WINEPREFIX": str(prefix),
            "WINEDEBUG": "-all",
            # numpy needs Microsoft's C library, which conda-forge's Python brings. A crash must open no debugger.
            "WINEDLLOVERRIDES": "ucrtbase=n,b;mscoree,mshtml,winedbg.exe,winemenubuilder.exe=",
        }

    def start(self):
        """The server stays up between commands."""
        self.prefix.mkdir()
        for command in ["wineserver", f"--persistent={_SECONDS}"], ["winecfg", "-v", "win10"]:
            subprocess.run(command, env=self.environment, timeout=_SECONDS, check=True, stdout=DEVNULL, stderr=DEVNULL)

    def run(self, *command):
        """Gives the exit status and the output. The input is a key for the "pause" of a .cmd file."""
        streams = {"stdin": PIPE, "stdout": PIPE, "stderr": STDOUT}
        with subprocess.Popen(command, env=self.environment, cwd=self.download, bufsize=0, **streams) as process:
            try:
                process.stdin.write(b"\n")
                status = process.wait(_SECONDS)
            finally:
                process.kill()
            # A service that Wine started on the way holds the pipe open.
            os.set_blocking(process.stdout.fileno(), False)
            return status, (process.stdout.read() or b"").decode("cp1252", "replace")

    def stop(self):
        subprocess.run(["wineserver", "--kill"], env=self.environment, timeout=60, check=False)

    def double_click(self, file):
        return self.run("wine", "cmd", "/c", file)

    def python(self, *arguments):
        return self.run("wine", self.installed / "python/python.exe", *arguments)


@pytest.fixture(scope="module")
def wine(tmp_path_factory):
    need("wine")
    linker = need("x86_64-w64-mingw32-ld")
    python = os.environ.get("XLNN_WINDOWS_PYTHON") or lacking("XLNN_WINDOWS_PYTHON names no Python for Windows")
    folder = tmp_path_factory.mktemp("wine")
    build = [sys.executable, "-m", "xlnn.addin.windows_zip", python, "--out", folder]
    subprocess.run(build, check=True, timeout=_SECONDS, cwd=Path(__file__).parents[2])
    wine = Wine(folder / "prefix")
    try:
        wine.start()
        # Wheels that are built from Rust need this part of Windows 10, which Wine 8 lacks.
        if not (random := folder / "prefix/drive_c/windows/system32/bcryptprimitives.dll").exists():
            (folder / "random.def").write_text("EXPORTS\nProcessPrng=advapi32.SystemFunction036\n")
            subprocess.run([linker, "--shared", "-e", "0", "-o", random, folder / "random.def"], check=True)
        with zipfile.ZipFile(next(folder.glob("xlnn-*-windows.zip"))) as package:
            package.extractall(wine.download)
        status, said = wine.double_click("Install xlnn.cmd")
        assert status == 0, said
        yield wine
    finally:
        wine.stop()
