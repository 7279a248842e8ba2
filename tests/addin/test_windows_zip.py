"""What needs no Windows. tests/windows builds the ZIP and installs it."""

import struct
import subprocess

import pytest

from xlnn.addin.windows_zip import installer
from xlnn.addin.windows_zip.__main__ import build


@pytest.mark.parametrize("installed", [True, False])
@pytest.mark.parametrize("fault", [subprocess.CalledProcessError(2, "addin install"), KeyboardInterrupt()])
def test_an_install_that_fails_half_way_leaves_what_was_there(tmp_path, monkeypatch, installed, fault):
    def fill(home):
        home.mkdir()
        (home / "new").touch()
        raise fault

    monkeypatch.setattr(installer, "_fill", fill)
    if installed:
        (tmp_path / "xlnn").mkdir()
        (tmp_path / "xlnn" / "old").touch()
    before = set(tmp_path.rglob("*"))
    with pytest.raises(type(fault)):
        installer.install(tmp_path / "xlnn")
    assert set(tmp_path.rglob("*")) == before


def test_the_build_refuses_a_folder_that_is_no_python_for_x64_windows(tmp_path):
    with pytest.raises(SystemExit, match="no folder of Python for Windows"):
        build(tmp_path, tmp_path)
    (tmp_path / "python313.dll").touch()
    (tmp_path / "python.exe").write_bytes(bytes(0x3C) + struct.pack("<I4sH", 0x40, b"PE", 0xAA64))
    with pytest.raises(SystemExit, match="not for x64"):
        build(tmp_path, tmp_path)
