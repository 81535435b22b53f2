# Run by scripts\run.cmd. Installs only what is missing, into .venv, and says what it is doing.
# pip has no ready-made pybullet for Windows: it comes from conda-forge, or else is compiled with Visual C++.

$Root = Split-Path (Split-Path $PSScriptRoot)
$Venv = Join-Path $Root '.venv'
$Stamp = Join-Path $Venv 'installed-program'

function Say($Text) { [Console]::Error.WriteLine("linkwork: $Text") }
function Fail($Text) { Say $Text; exit 1 }

# Standard output belongs to Linkwork, whose "run" prints JSON there.
function Invoke-Step($Program, $Arguments) {
    & $Program @Arguments | ForEach-Object { [Console]::Error.WriteLine($_) }
    if (-not $? -or $LASTEXITCODE -ne 0) { Fail "$Program failed. Its messages are above." }
}

function Find-File($Candidates) { $Candidates | Where-Object { Test-Path -LiteralPath $_ } | Select-Object -First 1 }

function Find-OwnPython { Find-File @((Join-Path $Venv 'python.exe'), (Join-Path $Venv 'Scripts/python.exe')) }

function Find-Conda {
    $found = Get-Command micromamba, mamba, conda -CommandType Application -ErrorAction SilentlyContinue
    if ($found) { return @($found)[0].Source }
    # Their installers leave PATH alone.
    Find-File $(foreach ($folder in $HOME, $env:LOCALAPPDATA, $env:ProgramData) {
        foreach ($name in 'miniforge3', 'miniconda3', 'anaconda3') { "$folder/$name/Scripts/conda.exe" }
    })
}

function Test-Compiler {
    $vswhere = Find-File "${env:ProgramFiles(x86)}/Microsoft Visual Studio/Installer/vswhere.exe"
    $vswhere -and (& $vswhere -products '*' -requires Microsoft.VisualStudio.Component.VC.Tools.x86.x64 -property installationPath)
}

function Find-Python {
    foreach ($candidate in Get-Command py, python -CommandType Application -ErrorAction SilentlyContinue) {
        & $candidate.Source -c 'import sys; sys.exit(sys.version_info < (3, 11))' *> $null
        if ($LASTEXITCODE -eq 0) { return $candidate.Source }
    }
}

function New-Environment {
    if ($conda = Find-Conda) {
        Say 'Making a Python environment in .venv, with pybullet from conda-forge'
        Invoke-Step $conda @('create', '--yes', '--prefix', $Venv, '--override-channels', '--channel', 'conda-forge', 'python=3.12', 'pip', 'pybullet')
    } elseif ((Test-Compiler) -and ($python = Find-Python)) {
        Say 'Making a Python environment in .venv. Compiling pybullet takes about 10 minutes, once.'
        Invoke-Step $python @('-m', 'venv', $Venv)
    } else {
        Fail 'pybullet needs either conda or Visual C++ with Python 3.11 or newer. Run "winget install CondaForge.Miniforge3", and then this again.'
    }
}

$hashes = Get-FileHash -LiteralPath (Join-Path $Root 'pyproject.toml'), (Join-Path $Root 'constraints.txt')
$wanted = "$Root $($hashes.Hash)"
if ((Find-OwnPython) -and (Find-File $Stamp) -and (Get-Content -LiteralPath $Stamp -Encoding UTF8) -eq $wanted) { exit 0 }

if (-not (Find-OwnPython)) { New-Environment }
# pip must leave conda's pybullet in place, and the numpy that it was built for.
$pins = Get-Content -LiteralPath (Join-Path $Root 'constraints.txt')
if (Find-File (Join-Path $Venv 'conda-meta')) { $pins = $pins -notmatch '^(pybullet|numpy)==' }
Set-Location -LiteralPath $Root
Set-Content -LiteralPath '.venv/constraints.txt' $pins
Say 'Installing Linkwork and its Python libraries'
Invoke-Step (Find-OwnPython) @('-m', 'pip', 'install', '-q', '--disable-pip-version-check', '-c', '.venv/constraints.txt', '-e', '.')
Invoke-Step (Find-OwnPython) @('-m', 'sim_backend.libraries')
Set-Content -LiteralPath $Stamp $wanted -Encoding UTF8
