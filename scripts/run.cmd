@echo off
rem Installs what is missing, then starts Linkwork with the given arguments.
setlocal
powershell -NoProfile -ExecutionPolicy Bypass -File "%~dp0lib\setup.ps1" || exit /b 1
set "VENV=%~dp0..\.venv"
rem A conda environment keeps its Python at the top, and its libraries where only PATH leads.
if exist "%VENV%\conda-meta" (set "PYTHON=%VENV%\python.exe") else (set "PYTHON=%VENV%\Scripts\python.exe")
set "PATH=%VENV%\Library\bin;%PATH%"
"%PYTHON%" -P -m app %*
