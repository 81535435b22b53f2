# Sourced by scripts/run and scripts/test, which set ROOT. Installs only what is missing, and says what it is doing.

VENV="$ROOT/.venv"
WINDOW_PACKAGES="libgl1 libegl1 libgl1-mesa-dri libglx-mesa0 libglib2.0-0 libdbus-1-3 libfontconfig1 fonts-dejavu-core
  libice6 libsm6 libx11-xcb1 libxkbcommon-x11-0 libxcb-cursor0 libxcb-glx0 libxcb-icccm4 libxcb-image0 libxcb-keysyms1
  libxcb-randr0 libxcb-render0 libxcb-render-util0 libxcb-shape0 libxcb-shm0 libxcb-sync1 libxcb-xfixes0 libxcb-xkb1"
TEST_PACKAGES="xvfb xauth xdotool openbox util-linux gcc libc6-dev desktop-file-utils curl git"
# Ubuntu has Chromium only as a snap, and the tests of the web pages skip without it.
if grep -qsx ID=debian /etc/os-release; then TEST_PACKAGES="$TEST_PACKAGES chromium chromium-driver"; fi

say() { printf 'linkwork: %s\n' "$*" >&2; }
fail() { say "$*"; exit 1; }

# Ubuntu 24.04 and Debian 13 added "t64" to the names of some libraries.
is_installed() {
    dpkg-query -W -f='${db:Status-Status}\n' "$1" "$1t64" 2>/dev/null | grep -qx installed
}

install_system_packages() {
    command -v apt-get >/dev/null || return 0
    missing=""
    for package in "$@"; do
        is_installed "$package" || missing="$missing $package"
    done
    [ -n "$missing" ] || return 0
    say "These system packages are missing:$missing"
    as_root=""
    if [ "$(id -u)" -ne 0 ]; then
        by_hand="Install them with: sudo apt-get install$missing"
        [ -t 0 ] || fail "$by_hand"
        printf 'Install them now with sudo? [y/N] ' >&2
        read -r answer || answer=""
        case "$answer" in [yY]*) as_root=sudo ;; *) fail "$by_hand" ;; esac
    fi
    # One unreachable source of packages need not stop the install.
    $as_root apt-get update -q >&2 || true
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -q -y --no-install-recommends $missing >&2
}

is_suitable() { "$1" "$ROOT/scripts/lib/suitable_python.py" >/dev/null 2>&1; }

find_python() {
    wanted_python="a 64-bit CPython 3.11, 3.12 or 3.13"
    if [ -n "${PYTHON:-}" ]; then
        is_suitable "$PYTHON" || fail "PYTHON names $PYTHON, which is not $wanted_python."
        return 0
    fi
    for PYTHON in python3 python3.13 python3.12 python3.11; do
        is_suitable "$PYTHON" && return 0
    done
    fail "Linkwork's libraries need $wanted_python. Install one, or name it in the variable PYTHON."
}

# An environment is made again if its Python has gone, has lost pip or cannot run the pinned libraries.
make_venv() {
    is_suitable "$VENV/bin/python" && "$VENV/bin/python" -m pip --version >/dev/null 2>&1 && return 0
    find_python
    # The Python that was found may be the one in .venv, which is about to be cleared.
    PYTHON=$("$PYTHON" -c 'import os, sys; print(os.path.realpath(sys.executable))')
    [ ! -e "$VENV" ] || say "The environment in .venv cannot be used, so it is being replaced"
    "$PYTHON" -c 'import ensurepip' 2>/dev/null || install_system_packages "$(python_package "$PYTHON")-venv"
    say "Making a Python environment in .venv"
    "$PYTHON" -m venv --clear "$VENV"
}

python_package() { "$1" -c 'import sys; print("python%d.%d" % sys.version_info[:2])'; }

pip_install() { (cd "$ROOT" && "$VENV/bin/python" -m pip install -q --disable-pip-version-check -c constraints.txt "$@" >&2); }

# From version 17, Apple's clang defines TARGET_OS_MAC, which makes the zlib within pybullet redefine fdopen.
pybullet_flags() {
    flag=-fno-define-target-os-macros
    if [ "$(uname)" = Darwin ] && "${CC:-cc}" "$flag" -fsyntax-only -x c /dev/null 2>/dev/null; then echo "$flag"; fi
}

install_pybullet() {
    "$VENV/bin/python" -c 'import pybullet' 2>/dev/null && return 0
    "$VENV/bin/python" -m pip uninstall -q -y pybullet >/dev/null 2>&1 || true # pip would keep a damaged copy.
    pip_install --only-binary :all: pybullet 2>/dev/null && return 0
    # If these cannot be had for this machine, the minutes of compiling would be wasted.
    pip_install --only-binary :all: PySide6-Essentials numba scipy mujoco ||
        fail "Linkwork's libraries could not be installed. pip's messages are above."
    command -v g++ >/dev/null || install_system_packages g++
    "$VENV/bin/python" -c 'import os, sys, sysconfig; sys.exit(not os.path.exists(sysconfig.get_path("include") + "/Python.h"))' ||
        install_system_packages "$(python_package "$VENV/bin/python")-dev"
    say "There is no ready-made pybullet for this machine, so it is being compiled. That takes about 5 minutes, once."
    (
        seconds=0
        while sleep 1 && kill -0 $$ 2>/dev/null; do
            seconds=$((seconds + 1))
            [ $((seconds % 30)) -ne 0 ] || say "Still compiling pybullet ($seconds s)"
        done
    ) &
    ticker=$!
    status=0
    (export CPPFLAGS="${CPPFLAGS:-} $(pybullet_flags)" && pip_install pybullet) || status=$?
    kill "$ticker"
    [ "$status" -eq 0 ] || fail "pybullet could not be compiled. The compiler's messages are above."
}

# This changes when the checkout moves, its dependencies change, or an upgrade of the system replaces its Python.
fingerprint() {
    printf '%s %s %s\n' "$ROOT" "$(readlink -f "$VENV/bin/python")" "$(cat "$ROOT/pyproject.toml" "$ROOT/constraints.txt" | cksum)"
}

# install_linkwork NAME TARGET: gives pip the TARGET, unless it has been given it since the dependencies last changed.
install_linkwork() {
    stamp="$VENV/installed-$1"
    [ -x "$VENV/bin/python" ] && [ -x "$VENV/bin/linkwork" ] &&
        [ "$(cat "$stamp" 2>/dev/null)" = "$(fingerprint)" ] && return 0
    make_venv
    install_pybullet
    say "Installing Linkwork and its Python libraries"
    pip_install -e "$2" || fail "Linkwork could not be installed. pip's messages are above."
    (cd "$ROOT" && "$VENV/bin/python" -m sim_backend.libraries)
    fingerprint >"$stamp"
}
