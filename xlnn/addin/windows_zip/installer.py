"""What "Install xlnn.cmd" runs. It lies beside the ZIP's Python and wheels, and has only the standard library."""

import os
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

_FILES = Path(__file__).parent
_KEPT = ("Check xlnn.cmd", "Remove xlnn.cmd")
_APPS = r"Software\Microsoft\Windows\CurrentVersion\Uninstall\xlnn"


def install(home: Path) -> None:
    """An earlier installation is set aside, and comes back if this one fails."""
    earlier = home.with_name("xlnn-earlier")
    if home.exists():
        shutil.rmtree(earlier, ignore_errors=True)
        home.rename(earlier)
    try:
        _fill(home)
    except BaseException:
        shutil.rmtree(home, ignore_errors=True)
        if earlier.exists():
            earlier.rename(home)
        raise
    shutil.rmtree(earlier, ignore_errors=True)
    _list_among_apps(home)


def _fill(home: Path) -> None:
    # copyfile leaves behind the mark that Windows puts on a download.
    shutil.copytree(_FILES / "python", home / "python", copy_function=shutil.copyfile)
    for name in _KEPT:
        shutil.copyfile(_FILES.parent / name, home / name)
    python, wheels = home / "python" / "python.exe", _FILES / "wheels"
    (pip,) = wheels.glob("pip-*.whl")
    offline = ["--isolated", "--disable-pip-version-check", "--no-cache-dir", "--no-index", "--find-links", str(wheels)]
    quickly = ["--quiet", "--no-compile", "--no-warn-script-location"]
    subprocess.run([python, "-I", pip / "pip", "install", *offline, *quickly, "xlnn"], check=True)
    subprocess.run([python, "-I", "-m", "xlnn", "addin", "install"], check=True)


def _list_among_apps(home: Path) -> None:
    """So that Windows' Settings can remove xlnn after the download is gone."""
    registry = import_module("winreg")
    (wheel,) = (_FILES / "wheels").glob("xlnn-*.whl")
    values = {
        "DisplayName": "xlnn",
        "DisplayVersion": wheel.name.split("-")[1],
        "InstallLocation": str(home),
        "UninstallString": f'"{home / "Remove xlnn.cmd"}"',
    }
    with registry.CreateKey(registry.HKEY_CURRENT_USER, _APPS) as key:
        for name, value in values.items():
            registry.SetValueEx(key, name, 0, registry.REG_SZ, value)


if __name__ == "__main__":
    print("Installing xlnn. This takes a minute or two.", flush=True)
    try:
        install(Path(os.environ["LOCALAPPDATA"], "Programs", "xlnn"))
    except subprocess.CalledProcessError:
        sys.exit("xlnn was not installed, for the reason above. Nothing has changed.")
    except OSError as error:
        sys.exit(f"xlnn was not installed: {error}\nClose Excel, see that the disk has 1 GB free, and try again.")
