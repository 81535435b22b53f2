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

find_python() {
    for candidate in ${PYTHON:-python3 python3.13 python3.12 python3.11}; do
        if "$candidate" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            PYTHON=$candidate
            return 0
        fi
    done
    fail "Python 3.11 or newer is needed. Install it, or name it in the variable PYTHON."
}

make_venv() {
    "$VENV/bin/python" -m pip --version >/dev/null 2>&1 && return 0
    find_python
    "$PYTHON" -c 'import ensurepip' 2>/dev/null || install_system_packages "$(python_package "$PYTHON")-venv"
    say "Making a Python environment in .venv"
    "$PYTHON" -m venv --clear "$VENV"
}

python_package() { "$1" -c 'import sys; print("python%d.%d" % sys.version_info[:2])'; }

pip_install() { (cd "$ROOT" && "$VENV/bin/python" -m pip install -q --disable-pip-version-check -c constraints.txt "$@" >&2); }

install_pybullet() {
    "$VENV/bin/python" -c 'import pybullet' 2>/dev/null && return 0
    pip_install --only-binary :all: pybullet 2>/dev/null && return 0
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
    pip_install pybullet || status=$?
    kill "$ticker"
    [ "$status" -eq 0 ] || fail "pybullet could not be compiled. The compiler's messages are above."
}

# install_linkwork NAME TARGET: gives pip the TARGET, unless it has been given it since the dependencies last changed.
install_linkwork() {
    stamp="$VENV/installed-$1"
    wanted="$ROOT $(cat "$ROOT/pyproject.toml" "$ROOT/constraints.txt" | cksum)"
    [ -x "$VENV/bin/python" ] && [ "$(cat "$stamp" 2>/dev/null)" = "$wanted" ] && return 0
    make_venv
    install_pybullet
    say "Installing Linkwork and its Python libraries"
    pip_install -e "$2"
    (cd "$ROOT" && "$VENV/bin/python" -m sim_backend.libraries)
    printf '%s\n' "$wanted" >"$stamp"
}
