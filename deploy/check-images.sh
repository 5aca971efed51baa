#!/bin/sh
# Without a Docker engine: runs each image's install step in a clean venv, on just the files that
# the Dockerfile copies, and imports what that image's command needs.
set -eu
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/src"
# shellcheck disable=SC2046
cp -r --parents $(awk '/^COPY [^-]/ { for (i = 2; i < NF; i++) print $i }' deploy/Dockerfile) "$scratch/src"
cd "$scratch"

check() {
    "${PYTHON:-python3.14}" -m venv --clear venv
    venv/bin/pip install --quiet --constraint src/constraints.txt "./src[$1]"
    venv/bin/python -c "import blankverse, $2; blankverse.Completer.load().complete('___')"
    echo "$1: installs and imports"
}
services=blankverse_services
check client blankverse.rpc.client
check serve $services.gateway.server
check featurizer $services.songs.worker
check gateway "$services.gateway.backends, $services.rollout.publish, $services.index.server, $services.index.edge"
check encoder "$services.encoder.handler, ts.model_server, ts.model_service_worker"
check train "blankverse_training.commands, blankverse_training.pipeline"
