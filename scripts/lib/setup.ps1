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

# Returns the interpreter that a command starts, if that can run the pinned libraries.
function Resolve-Python($Program, $Arguments = @()) {
    if (-not $Program -or -not (Get-Command $Program -CommandType Application -ErrorAction SilentlyContinue)) { return }
    try { $found = & $Program @Arguments (Join-Path $PSScriptRoot 'suitable_python.py') 2> $null } catch { return }
    if ($LASTEXITCODE -eq 0 -and $found) { return $found | ConvertFrom-Json }
}

function Find-Python {
    foreach ($version in '-3.13', '-3.12', '-3.11') { if ($found = Resolve-Python 'py' @($version)) { return $found } }
    Resolve-Python 'python'
}

function Test-Environment {
    if (-not (Resolve-Python (Find-OwnPython))) { return $false }
    & (Find-OwnPython) -m pip --version *> $null
    $LASTEXITCODE -eq 0
}

function Remove-Environment {
    if (-not (Test-Path -LiteralPath $Venv)) { return }
    Say 'The environment in .venv cannot be used, so it is being replaced'
    Remove-Item -LiteralPath $Venv -Recurse -Force
}

function New-Environment {
    if ($conda = Find-Conda) {
        Remove-Environment
        Say 'Making a Python environment in .venv, with pybullet from conda-forge'
        Invoke-Step $conda @('create', '--yes', '--prefix', $Venv, '--override-channels', '--channel', 'conda-forge', 'python=3.12', 'pip', 'pybullet')
    } elseif ((Test-Compiler) -and ($python = Find-Python)) {
        Remove-Environment
        Say 'Making a Python environment in .venv. Compiling pybullet takes about 10 minutes, once.'
        Invoke-Step $python @('-m', 'venv', $Venv)
    } else {
        Fail 'pybullet needs either conda or Visual C++ with a 64-bit CPython 3.11, 3.12 or 3.13. Run "winget install CondaForge.Miniforge3", and then this again.'
    }
}

$hashes = Get-FileHash -LiteralPath (Join-Path $Root 'pyproject.toml'), (Join-Path $Root 'constraints.txt')
$wanted = "$Root $($hashes.Hash)"
$current = (Find-File $Stamp) -and (Get-Content -LiteralPath $Stamp -Encoding UTF8) -eq $wanted
if ($current -and (Resolve-Python (Find-OwnPython))) { exit 0 }

if (-not (Test-Environment)) { New-Environment }
# pip must leave conda's pybullet in place, and the numpy that it was built for.
$pins = Get-Content -LiteralPath (Join-Path $Root 'constraints.txt')
if (Find-File (Join-Path $Venv 'conda-meta')) { $pins = $pins -notmatch '^(pybullet|numpy)==' }
Set-Location -LiteralPath $Root
Set-Content -LiteralPath '.venv/constraints.txt' $pins
Say 'Installing Linkwork and its Python libraries'
Invoke-Step (Find-OwnPython) @('-m', 'pip', 'install', '-q', '--disable-pip-version-check', '-c', '.venv/constraints.txt', '-e', '.')
Invoke-Step (Find-OwnPython) @('-m', 'sim_backend.libraries')
Set-Content -LiteralPath $Stamp $wanted -Encoding UTF8
