#!/usr/bin/env bash
# Installs the project into .venv, with the extras that are named, and PostgreSQL and Chromium where they are missing.
set -euo pipefail
cd "$(dirname "$0")/.."
extras=(dev "$@")

has() {
    for program in "$@"; do
        if command -v "$program" >/dev/null; then return 0; fi
    done
    return 1
}

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

apt_install() {
    echo "Installing with apt: $*"
    as_root apt-get update -qq
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"
}

give_up() {
    echo "$1" >&2
    exit 1
}

if ! has initdb /usr/lib/postgresql/*/bin/initdb {/opt/homebrew,/usr/local}/opt/postgresql@*/bin/initdb; then
    if has apt-get; then
        apt_install postgresql
    elif has brew; then
        echo "Installing with Homebrew: postgresql@17"
        brew install postgresql@17
    else
        give_up "Install PostgreSQL 15 or later, then try again."
    fi
fi

if [ ! -x .venv/bin/pip ]; then
    python=$(for name in "${PYTHON:-python3}" python3.13 python3.12 python3.11; do
        if "$name" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then echo "$name" && break; fi
    done)
    [ -n "$python" ] || give_up "Install Python 3.11 or later, or name it: make setup PYTHON=/path/to/python"
    if ! "$python" -c 'import ensurepip' 2>/dev/null && has apt-get; then apt_install python3-venv; fi
    "$python" -m venv .venv
fi

is_installed() {
    for extra in "${extras[@]}"; do
        stamp=.venv/installed-$extra
        if [ ! "$stamp" -nt pyproject.toml ] || [ ! "$stamp" -nt constraints.txt ]; then return 1; fi
    done
}

if ! is_installed; then
    echo "Installing Python packages into .venv"
    .venv/bin/pip install --quiet --no-compile --constraint constraints.txt --editable ".[$(IFS=, && echo "${extras[*]}")]"
    # pip would compile on one core, and also the large parts that we never import. Some files are for a newer Python.
    unused='/(tests|mypyc?|plotly|transformers/models)/'
    .venv/bin/python -m compileall -qq -j0 -x "$unused" .venv/lib barometer collector db etl web || true
    touch "${extras[@]/#/.venv/installed-}"
fi

if [ -z "${BAROMETER_BROWSER:-}" ] && [ ! -e .venv/installed-browser ] &&
    ! has chromium-headless-shell chromium chromium-browser google-chrome "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"; then
    # Ubuntu has Chromium only as a snap, so there and on macOS Playwright brings its own.
    if grep -qx ID=debian /etc/os-release 2>/dev/null; then
        apt_install chromium-headless-shell chromium-sandbox
    else
        echo "Installing Playwright's Chromium"
        .venv/bin/playwright install --with-deps --only-shell chromium
        touch .venv/installed-browser
    fi
fi
