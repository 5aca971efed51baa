#!/bin/sh
# Runs each benchmark in turn, and writes its output to build/benchmarks/NAME.txt.
# A run that stopped goes on from where it was. Delete that folder to start again.
set -eu
data=$1 out=build/benchmarks
lyrics=$data/lyrics.jsonl.gz
mkdir -p "$out"

run() {
    name=$1
    shift
    [ ! -e "$out/$name.txt" ] || return 0
    echo "Running $name."
    .venv/bin/python -m "benchmarks.${name%%-*}" "$@" >"$out/$name.partial"
    mv "$out/$name.partial" "$out/$name.txt"
}

for timed in speed page stack overload recall race; do
    run "$timed" "$data"
done
run recall-fast "$data" --fast
if [ -n "${GENSIM_PYTHON:-}" ]; then
    run chords "$data" "$GENSIM_PYTHON"
else
    echo "The chords benchmark is left out. Set GENSIM_PYTHON to a Python that has gensim." >&2
fi
run adaptation "$lyrics"
run phrases "$lyrics" --lines 400
run phrases-many "$lyrics" --lines 3000 --without-peer
run robustness "$data"/music/*
run sounds
run words "$data"
for task in words rhymes phrases; do
    run "sense-$task" "$task"
done
run rhymes "$lyrics" --lines 1500
run music "$data/pairs/pairs.jsonl"
run moods "$data/music/metal.mp3" "$data/music/folk_full_song.mp3"
run recitation "$lyrics"
