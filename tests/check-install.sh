#!/bin/sh
# Installs Blankverse as users do, in clean venvs outside the checkout, and runs what it installs.
# Usage: check-install.sh PYTHON...    The git URL and the extras are tried on the first.
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
first=${1:?Name at least one Python, such as python3.14.}
scratch=$(mktemp -d)
server=
trap '[ -z "$server" ] || kill "$server"; rm -rf "$scratch"' EXIT
cd "$scratch"
export BLANKVERSE_CACHE="$scratch/cache"
line="The ___ in my heart"

"$first" -m venv tools
pip() { tools/bin/pip --quiet --disable-pip-version-check "$@"; }
fresh() { "$2" -m venv --without-pip "$1"; }
add() {
    into=$1 && shift
    pip --python "$into" install --no-compile --constraint "$root/constraints.txt" "$@"
}
packages() { "$1/bin/python" -c "import sysconfig; print(sysconfig.get_path('purelib'))"; }

main_job() {
    rm -rf "$BLANKVERSE_CACHE" # Or the song would not be decoded again.
    "$1/bin/python" -c "import importlib.util as u; assert not u.find_spec('torch')"
    [ -f calm.wav ] || "$1/bin/python" "$root/examples/demo.py" . >/dev/null
    "$1/bin/blankverse" complete "$line" --audio calm.wav --chords "Am F" --rhyme night --json |
        grep -q '"word"'
}

# Leaves the server running, with its gRPC address in $address.
page() {
    [ -z "$server" ] || kill "$server"
    read -r http grpc <<EOF
$("$first" -c "
import socket
print(*(s.getsockname()[1] for s in [socket.create_server(('127.0.0.1', 0)) for _ in 'ab']))")
EOF
    "$1/bin/blankverse" serve --port "$http" --grpc-port "$grpc" >serve.log 2>&1 &
    server=$! address=127.0.0.1:$grpc
    get() { curl -fsS --noproxy '*' --retry 30 --retry-delay 1 --retry-connrefused "$@"; }
    get "http://127.0.0.1:$http/" 2>/dev/null | grep -qi '<title>.*Blankverse' || { cat serve.log; exit 1; }
    get -d "{\"line\": \"$line\"}" "http://127.0.0.1:$http/v1/Complete" | grep -q '"word"'
}

pip wheel --no-deps --wheel-dir dist "$root"
wheel=$(echo "$scratch"/dist/*.whl)
"$first" -m zipfile --list "$wheel" | awk 'NR > 1 { print $1 }' | sort >held
git -C "$root" ls-files --cached --others --exclude-standard \
    blankverse services training model_store/english |
    sed -E 's#^(services|training)/##; s#^model_store/#blankverse/#' | sort >sources
grep -v '\.dist-info/' held | diff sources - || { echo "The wheel and the checkout differ."; exit 1; }
[ "$(grep -c '\.dist-info/licenses/' held)" = 6 ]
echo "wheel: holds the sources, the model and the notices, in $(du -m "$wheel" | cut -f1) MB"

cp -r "$root/tests" .
for python in "$@"; do
    rm -rf plain && fresh plain "$python" && add plain "$wheel"
    main_job plain
    plain/bin/blankverse serve 2>&1 | grep -q 'serve extra'
    add plain "${wheel}[serve]"
    page plain
    add plain pytest hypothesis pychord
    plain/bin/pytest -q tests/audio/test_untrusted_audio.py tests/chords tests/text tests/test_fuzz.py
    echo "wheel on $python: the main job, the page and the library's tests run"
done

fresh cloned "$first" && add cloned "blankverse[serve] @ git+file://localhost$root"
main_job cloned
page cloned
echo "git URL: the main job and the page run"

# torch is large, so the extras that name it find this one copy on their path.
fresh torch "$first" && add torch torch
alone() {
    rm -rf extra && fresh extra "$first"
    case $1 in encoder | train) packages torch >"$(packages extra)/torch.pth" ;; esac
    add extra "${wheel}[$1]"
    name=$1 && shift
    "$@" >extra.log 2>&1 || { cat extra.log; exit 1; }
    echo "$name: installs and runs alone"
}
# A service cannot start without its peers, so its code is loaded and no more.
loads() { extra/bin/python -c "import $(printf 'blankverse_services.%s, ' "$@") sys"; }
trains() {
    extra/bin/python -c "
import pathlib, tests.planted as planted
planted.write_catalogue(pathlib.Path('songs'))" &&
        extra/bin/blankverse train songs --out tiny --block 16 --epochs 1 &&
        extra/bin/blankverse complete "$line" --model tiny --audio calm.wav
}
alone client extra/bin/blankverse complete "$line" --audio calm.wav --server "$address"
alone featurizer loads songs.worker
alone gateway loads gateway.server gateway.backends rollout.publish index.server index.edge
alone encoder loads encoder.handler encoder.launcher
alone train trains

pip --python torch install --dry-run --constraint "$root/constraints.txt" \
    "${wheel}[stack,benchmark,dev]"
echo "stack, benchmark and dev: their packages resolve"
