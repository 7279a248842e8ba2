"""Builds the ZIP for Windows from this source folder, on any system. It needs uv and pip, and downloads the wheels."""

import argparse
import struct
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

_HERE = Path(__file__).parent
_PROJECT = _HERE.parents[2]
_LEFT_OUT = {"site-packages", "__pycache__"}
_X64 = 0x8664


def build(python: Path, folder: Path) -> Path:
    """`python` is a folder of Python for 64-bit Windows. Gives the ZIP, which is written into `folder`."""
    tag = _version_tag(python)
    with tempfile.TemporaryDirectory() as scratch:
        wheels = _gather_wheels(f"3.{tag[1:]}", Path(scratch))
        (own,) = wheels.glob("xlnn-*.whl")
        out = folder / f"xlnn-{own.name.split('-')[1]}-windows.zip"
        folder.mkdir(parents=True, exist_ok=True)
        with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as package:
            for file in [*_HERE.glob("*.cmd"), *_HERE.glob("*.txt")]:
                package.writestr(file.name, file.read_text("ascii").replace("\n", "\r\n"))
            package.write(_HERE / "installer.py", "files/installer.py")
            for file in _python_files(python):
                package.write(python / file, f"files/python/{file.as_posix()}")
            # With this file, Python takes no folder of modules from the registry or the environment.
            search = [f"python{tag}.zip", ".", "DLLs", "Lib", r"Lib\site-packages", "import site"]
            package.writestr(f"files/python/python{tag}._pth", "\r\n".join(search))
            for wheel in sorted(wheels.glob("*.whl")):
                package.write(wheel, f"files/wheels/{wheel.name}", zipfile.ZIP_STORED)
    return out


def _version_tag(python: Path) -> str:
    """Such as 313, for Python 3.13."""
    libraries = list(python.glob("python3[0-9][0-9].dll"))
    if len(libraries) != 1 or not (python / "python.exe").is_file():
        sys.exit(f"{python} is no folder of Python for Windows. Unpack the embeddable package from python.org there.")
    program = (python / "python.exe").read_bytes()
    (header,) = struct.unpack_from("<I", program, 0x3C)
    if struct.unpack_from("<H", program, header + 4) != (_X64,):
        sys.exit(f"The Python in {python} is not for x64. Use the 64-bit package, which also runs on Windows on ARM.")
    return libraries[0].stem.removeprefix("python")


def _python_files(python: Path) -> Iterator[Path]:
    for file in sorted(python.rglob("*")):
        inside = file.relative_to(python)
        if file.is_file() and file.suffix not in (".pdb", "._pth") and _LEFT_OUT.isdisjoint(inside.parts):
            yield inside


def _gather_wheels(version: str, scratch: Path) -> Path:
    """uv chooses the versions, because pip would follow the requirements for this system and not those for Windows."""
    pins, wheels = scratch / "pins.txt", scratch / "wheels"
    binary = ("--python-version", version, "--only-binary", ":all:")
    _run("uv", "pip", "compile", _PROJECT / "pyproject.toml", "--python-platform", "windows", *binary, "-o", pins)
    _run("pip", "download", "--no-deps", "-r", pins, "pip", "--platform", "win_amd64", *binary, "--dest", wheels)
    _run("uv", "build", "--wheel", _PROJECT, "--out-dir", wheels)
    return wheels


def _run(module: str, *arguments: str | Path) -> None:
    if subprocess.call([sys.executable, "-m", module, "--quiet", *arguments]):
        sys.exit(f"{module} failed, so no ZIP was built. If it is missing, run  pip install {module}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m xlnn.addin.windows_zip", description=__doc__)
    parser.add_argument("python", type=Path, help="a folder of Python for 64-bit Windows")
    parser.add_argument("--out", type=Path, default=Path("dist"), help="the folder for the ZIP; default: dist")
    given = parser.parse_args()
    print(build(given.python, given.out))
