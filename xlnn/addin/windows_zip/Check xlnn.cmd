@echo off
set "python=%LOCALAPPDATA%\Programs\xlnn\python\python.exe"
if not exist "%python%" (
    echo xlnn is not installed. Double-click Install xlnn first.
    pause
    exit /b 1
)
"%python%" -I -m xlnn addin check --report
set status=%errorlevel%
pause
exit /b %status%
