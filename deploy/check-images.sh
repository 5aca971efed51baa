#!/bin/sh
# Without a Docker engine: runs each image's install steps in a clean venv, on just the files that
# the Dockerfile copies, and imports what that image's command needs. torch comes from where the
# Dockerfile says, unless TORCH_INDEX is set.
set -eu
root=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/src"
TORCH_INDEX=${TORCH_INDEX-$(sed -n 's/^ARG TORCH_INDEX=//p' deploy/Dockerfile)}
export TORCH_INDEX PYTHON="${PYTHON:-python3.14}" PIP_QUIET=1
# shellcheck disable=SC2046
cp -r --parents $(awk '/ AS base$/ { exit } /^COPY / { for (i = 2; i < NF; i++) print $i }' deploy/Dockerfile) "$scratch/src"
mkdir "$scratch/src/model_store/english"
cd "$scratch"

# Usage: check EXTRA MODULES [with-model]
check() {
    (cd src && deploy/install-dependencies.sh "$scratch/venv" "$1")
    rm -rf source && venv/bin/pip install --no-deps --prefix source ./src && cp -r source/. venv
    model=$(venv/bin/python -c "import blankverse; print(*blankverse.__path__)")/english
    [ ! -e "$model" ]
    venv/bin/python -c "import $2"
    venv/bin/blankverse --version >/dev/null
    if [ "${3:-}" ]; then
        cp -r "$root/model_store/english" "$model"
        venv/bin/blankverse complete ___ >/dev/null
    fi
    echo "$1: installs and imports, in $(du -sm venv | cut -f1) MB"
}
services=blankverse_services
check client blankverse.rpc.client
check serve $services.gateway.server with-model
check featurizer $services.songs.worker with-model
check gateway "$services.gateway.backends, $services.rollout.publish, $services.index.server, $services.index.edge" with-model
check encoder "$services.encoder.handler, ts.model_server, ts.model_service_worker"
check train "blankverse_training.commands, blankverse_training.pipeline" with-model
