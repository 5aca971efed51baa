#!/bin/sh
# Installs whichever of the stack's servers are missing. The tests also use a browser and two tools.
set -eu

wanted="redis-server:redis-server java:default-jre-headless prometheus:prometheus"
[ "${1:-}" != --with-test-tools ] || wanted="$wanted chromium:chromium"
missing=
for pair in $wanted; do
    command -v "${pair%%:*}" >/dev/null || missing="$missing ${pair#*:}"
done
if [ -n "$missing" ]; then
    if ! command -v apt-get >/dev/null; then
        echo "Install Redis 7, Java 17, Prometheus and, for the tests, Chromium. Missing:$missing" >&2
        exit 1
    fi
    sudo=$([ "$(id -u)" = 0 ] || echo sudo)
    $sudo apt-get update -qq
    # shellcheck disable=SC2086
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $missing
fi

if [ "${1:-}" = --with-test-tools ] && [ ! -x .venv/tools/bin/grpcurl ]; then
    if command -v micromamba >/dev/null; then
        micromamba create --quiet --yes --prefix "$PWD/.venv/tools" --channel conda-forge \
            grpcurl docker-compose
    else
        echo "Without micromamba, grpcurl and docker-compose are looked for on PATH." >&2
    fi
fi
