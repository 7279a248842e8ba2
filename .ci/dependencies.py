"""Checks that xlnn installs without a compiler, and works with the lowest versions that it allows."""

import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]
PYTHONS = ("3.15", "3.14", "3.13", "3.12", "3.11")
WINDOWS, WINDOWS_ON_ARM = "x86_64-pc-windows-msvc", "aarch64-pc-windows-msvc"
MACS = ("x86_64-apple-darwin", "aarch64-apple-darwin")
NO_WHEEL = {(WINDOWS_ON_ARM, "3.15"): "python-calamine"}
"""Gaps that docs/addin.md tells users of. The other packages are checked there, and all for the Python before."""
UV = (sys.executable, "-m", "uv", "--quiet")


def why_not(requirements, system, python):
    """Empty if wheels alone meet the requirements."""
    command = [
        *UV,
        "pip",
        "compile",
        "-",
        "--only-binary=:all:",
        "--python-platform",
        system,
        "--python-version",
        python,
    ]
    done = subprocess.run(command, input="\n".join(requirements), capture_output=True, text=True, check=False)
    if done.returncode and "No solution found" not in done.stderr:
        sys.exit(done.stderr)
    return done.stderr if done.returncode else ""


def check_wheels(requirements, system):
    """Every Python on x64 Windows, and elsewhere the newest that numpy and scipy serve."""
    checked = False
    for python in PYTHONS:
        gap = NO_WHEEL.get((system, python))
        if fault := why_not([line for line in requirements if not (gap and line.startswith(gap))], system, python):
            if not why_not([line for line in requirements if line.startswith(("numpy", "scipy"))], system, python):
                sys.exit(f"Python {python} on {system} lacks a wheel:\n{fault}")
            print(f"Not checked: Python {python} on {system}, for which numpy and scipy have no wheels either")
        elif gap:
            print(f"All but {gap} have wheels: Python {python} on {system}")
        else:
            print(f"All have wheels: Python {python} on {system}")
            checked = True
            if system != WINDOWS:
                break
    if not checked:
        sys.exit(f"No Python could be checked on {system}.")


def check_lowest_versions():
    with tempfile.TemporaryDirectory() as folder:
        python = Path(folder, "bin", "python")
        install = [*UV, "pip", "install", "--python", python]
        subprocess.run([*UV, "venv", "--python", sys.executable, folder], check=True)
        subprocess.run([*install, "--resolution", "lowest-direct", "-e", f"{ROOT}[sklearn]"], check=True)
        listed = subprocess.check_output([*UV[:-1], "pip", "freeze", "--exclude-editable", "-p", python], text=True)
        print("Lowest versions:", *listed.split())
        subprocess.run([*install, "pytest", "hypothesis"], check=True)
        tests = [python, "-m", "pytest", "-q", "-p", "no:cacheprovider", "--disable-warnings", "tests/dependencies"]
        subprocess.run(tests, cwd=ROOT, check=True)


if __name__ == "__main__":
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    for system in WINDOWS, WINDOWS_ON_ARM, *MACS:
        check_wheels(project["dependencies"], system)
    check_lowest_versions()
