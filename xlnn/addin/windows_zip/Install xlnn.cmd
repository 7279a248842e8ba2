@echo off
if not exist "%~dp0files\installer.py" (
    echo Unpack the ZIP file first: right-click it and choose Extract All. Then double-click Install xlnn in the new folder.
    pause
    exit /b 1
)
"%~dp0files\python\python.exe" -I -B "%~dp0files\installer.py"
set status=%errorlevel%
pause
exit /b %status%
