@echo off
set "folder=%LOCALAPPDATA%\Programs\xlnn"
rem Windows does not delete a folder that a program is in.
cd /d "%SystemRoot%"
if exist "%folder%\python\python.exe" (
    "%folder%\python\python.exe" -I -m xlnn addin remove
    if errorlevel 1 (
        pause
        exit /b 1
    )
)
reg delete HKCU\Software\Microsoft\Windows\CurrentVersion\Uninstall\xlnn /f >nul 2>&1
if exist "%folder%-earlier" rmdir /s /q "%folder%-earlier"
rem This file may be in that folder. A block is read whole before it runs.
(
    if exist "%folder%" rmdir /s /q "%folder%"
    if exist "%folder%\python" (
        echo Some files of xlnn are in use. Close Excel and try again.
        pause
        exit 1
    )
    echo xlnn is no longer on this computer.
    pause
    exit 0
)
