"""What `train --from` gains on an artist's other songs. The shipped model has seen none of them."""

import argparse
import tempfile
import time
from collections import Counter, defaultdict
from itertools import chain
from pathlib import Path

import msgspec
import numpy as np

from blankverse import Completer
from blankverse.model.bundle import Bundle
from blankverse.model.vocabulary import FIRST_WORD
from blankverse_training import pipeline
from blankverse_training.data.catalogue import read_catalogue
from blankverse_training.data.lines import sung_lines
from blankverse_training.evaluate.blanks import cut_blanks, sample, without_drafts
from blankverse_training.evaluate.scores import outcomes_of, scores_of
from blankverse_training.output import Output
from blankverse_training.settings import PRESETS

_HELD_OUT = 0.25


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lyrics", type=Path)
    parser.add_argument("--split", default="test", help="its artist with the most songs is taken")
    parser.add_argument("--model")
    arguments = parser.parse_args()
    by_artist, base = defaultdict(list), Bundle(arguments.model)
    for song in read_catalogue(arguments.lyrics, print):
        if song.is_in(arguments.split):
            by_artist[song.artist].append(song)
    songs = max(by_artist.values(), key=len)
    held = sample(songs, round(_HELD_OUT * len(songs)))
    own = [song for song in songs if song not in held]

    # A remix or a live take would give its lines away.
    seen = set(chain.from_iterable(sung_lines(song.lyrics) for song in own))
    counts = base.text_array("counts", len(base.vocabulary))
    frequency = Counter(dict(zip(base.vocabulary.keys, counts[FIRST_WORD:].tolist(), strict=True)))
    cut = without_drafts(cut_blanks(held, frequency))
    blanks = [b for b in cut if tuple(b.line.replace("___", b.answer).split()) not in seen]
    with tempfile.TemporaryDirectory() as folder:
        catalogue, out = Path(folder, "songs.jsonl"), Path(folder, "model")
        catalogue.write_bytes(
            msgspec.json.Encoder().encode_lines({"lyrics": s.lyrics} for s in own)
        )
        started = time.process_time()
        pipeline.train(pipeline.Job([catalogue], Output(out), print, base=base), PRESETS["adapt"])
        seconds, adapted = time.process_time() - started, Completer.load(out)
    added = len(adapted.bundle.lstm_words.spellings) - len(base.lstm_words.spellings)
    print(f"{songs[0].artist}: {len(own)} songs add {added} words in {seconds:.0f} s of CPU time")
    before, after = (
        outcomes_of(c, blanks, {}, None, {}) for c in (Completer.load(base.path), adapted)
    )
    for score in scores_of("none", blanks, after, before, 20):
        gain = "{:+.3f} ({:+.3f} to {:+.3f})".format(*np.array(score.gain))
        print(f"{score.task} on {len(held)} other songs: Score@20 {score.score_at[20]:.3f}, {gain}")


if __name__ == "__main__":
    main()
