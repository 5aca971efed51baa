#!/bin/sh
# Installs whichever of the stack's servers are missing. The tests also use browsers and tools.
set -eu

# Each is a program, and then the Debian packages that provide it.
wanted="redis-server:redis-server java:default-jre-headless prometheus:prometheus"
if [ "${1:-}" = --with-test-tools ]; then
    wanted="$wanted chromium:chromium firefox-esr:firefox-esr Xvfb:xvfb
        WebKitWebDriver:webkit2gtk-driver,gstreamer1.0-plugins-good,gstreamer1.0-plugins-bad"
fi
missing=
for pair in $wanted; do
    command -v "${pair%%:*}" >/dev/null || missing="$missing $(echo "${pair#*:}" | tr , ' ')"
done
if [ -n "$missing" ]; then
    if ! command -v apt-get >/dev/null; then
        echo "Install what these Debian packages hold:$missing" >&2
        exit 1
    fi
    sudo=$([ "$(id -u)" = 0 ] || echo sudo)
    $sudo apt-get update -qq
    # shellcheck disable=SC2086
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $missing
fi

if [ "${1:-}" = --with-test-tools ] && [ ! -x .venv/tools/bin/geckodriver ]; then
    if command -v micromamba >/dev/null; then
        micromamba create --quiet --yes --prefix "$PWD/.venv/tools" --channel conda-forge \
            docker-compose geckodriver grpcurl
    else
        echo "Without micromamba, docker-compose, geckodriver and grpcurl must be on PATH." >&2
    fi
fi
