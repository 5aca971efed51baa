"""Whether a song's own audio finds its words, cross-validated by artist over all the pairs."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.model_selection import GroupKFold

from blankverse import Completer
from blankverse.arrays import Floats
from blankverse.audio.songs import shipped_tag_model
from blankverse.audio.tag_model import mean_logits
from blankverse.backend import Backend, local_backends
from blankverse.errors import AudioError
from blankverse.messages import Tag
from blankverse.model.bundle import Bundle
from blankverse.model.encoder import Encoder
from blankverse.request import Audio, Section, SongId
from blankverse.text.context import Context
from blankverse_training.audio.audio_map import fit_tag_model
from blankverse_training.audio.featurizers import COPIES, SIMULATIONS, on_every_core
from blankverse_training.audio.song_map import lyric_vectors, song_aucs
from blankverse_training.data.catalogue import Song, read_catalogue
from blankverse_training.evaluate.blanks import read_blanks, without_drafts
from blankverse_training.evaluate.scores import interval, outcomes_of, shuffled

_FOLDS = 8
_DEPTH = 200
"""An answer that is not among so many words counts as the next."""


class KnownSongs(NamedTuple):
    """A `Songs` that knows each recording's vector by its path."""

    vectors: dict[str, Floats]

    def vector(self, bundle: Bundle, song: Audio | SongId, section: Section) -> Floats:
        return self.vectors[str(song)]

    def tags(self, bundle: Bundle, song: Audio | SongId, section: Section) -> list[Tag]:
        return []


class Remembering:
    """An `Encoder` that reads each blank once, however many songs it is asked with."""

    def __init__(self, encoder: Encoder) -> None:
        self._encoder, self._known = encoder, dict[Context, Floats]()

    def encode(self, contexts: Sequence[Context]) -> Floats:
        if new := [context for context in contexts if context not in self._known]:
            self._known.update(zip(new, self._encoder.encode(new), strict=True))
        return np.stack([self._known[context] for context in contexts])


def logits_of(songs: list[Song], simulation: str | None) -> Floats:
    logits = []
    for features in on_every_core([song.audio for song in songs if song.audio], simulation):
        if isinstance(features, AudioError):
            raise features
        logits.append(mean_logits(shipped_tag_model().tagger, features, Section()))
    return np.stack(logits)


def held_out(bundle: Bundle, songs: list[Song]) -> list[Floats]:
    """The vectors of the songs and of each simulation, from a map fitted to other artists."""
    versions = np.stack([logits_of(songs, simulation) for simulation in (None, *SIMULATIONS)])
    vectors = np.zeros((len(versions), len(songs), bundle.manifest.music_width), np.float32)
    clean, lossy = (logits_of(songs, simulation) for simulation in COPIES)
    artists, noise = [song.artist.casefold() for song in songs], lossy - clean
    for fitted, held in GroupKFold(_FOLDS).split(songs, groups=artists):
        model, _ = fit_tag_model(
            bundle, [songs[n] for n in fitted], versions[:, fitted], noise[fitted]
        )
        vectors[:, held] = [list(map(model.vector_of, logits[held])) for logits in versions]
    return list(vectors)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", type=Path)
    parser.add_argument("--model")
    arguments = parser.parse_args()
    bundle, songs = Bundle(arguments.model), list(read_catalogue(arguments.pairs, print))
    versions = held_out(bundle, songs)
    artists, lyrics = {str(s.audio): s.artist for s in songs}, lyric_vectors(bundle, songs)[0]
    for name, each in zip(("songs", *SIMULATIONS), versions, strict=True):
        aucs = song_aucs(each.astype(np.float64), lyrics)
        low, high = interval(aucs, np.array(list(artists.values())))
        print(f"{len(songs)} {name}: AUC {aucs.mean():.3f} ({low:.3f} to {high:.3f})")

    cut = (read_blanks(arguments.pairs, split, print) for split in ("train", "valid", "test"))
    blanks = [b for part in cut for b in without_drafts(part) if b.task == "atypicality"]
    for blank in blanks:
        blank.song = str(blank.audio)
    whole = local_backends(bundle)(False)
    backend = Backend(Remembering(whole.encoder), whole.index)
    known = KnownSongs(dict(zip(artists, versions[0], strict=True)))
    completer, own = Completer(bundle, lambda _: backend, known), {path: path for path in artists}
    ranks = {
        name: outcomes_of(completer, blanks, audio, None, {"n": _DEPTH}).ranks.clip(max=_DEPTH + 1)
        for name, audio in (("own", own), ("shuffled", shuffled(own)), ("no", {}))
    }
    groups = np.array([artists[blank.song] for blank in blanks])
    print(f"{len(blanks):,} Atypicality blanks. Own audio minus")
    for name in ("shuffled", "no"):
        for measure, values in (
            ("log rank", np.log(ranks["own"] / ranks[name])),
            ("Score@20", 1.0 * (ranks["own"] <= 20) - (ranks[name] <= 20)),
        ):
            low, high = interval(values, groups)
            print(f"  {name} audio, {measure}: {values.mean():+.4f} ({low:+.4f} to {high:+.4f})")


if __name__ == "__main__":
    main()
