"""Whether a song's own audio finds its words, cross-validated by artist over all the pairs."""

import argparse
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.model_selection import GroupKFold

from blankverse import Completer
from blankverse.arrays import Floats
from blankverse.audio.codebook import AudioModel, patches, section_frames
from blankverse.audio.features import Features
from blankverse.backend import local_backends
from blankverse.errors import AudioError
from blankverse.model.bundle import Bundle
from blankverse.model.quantization import Int8Table
from blankverse.request import Audio, Section, SongId
from blankverse_training.audio.audio_map import fit_audio_map
from blankverse_training.audio.featurizers import on_every_core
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


def held_out(bundle: Bundle, songs: list[Song], features: list[Features]) -> Floats:
    """Each song's vector, from a map that was fitted to other artists."""
    audio, vectors = bundle.audio, np.zeros((len(songs), bundle.manifest.music_width), np.float32)
    known = [patches(section_frames(each, Section(), ignore_level=True)) for each in features]
    for fitted, held in GroupKFold(_FOLDS).split(
        songs, groups=[s.artist.casefold() for s in songs]
    ):
        fit = fit_audio_map(bundle, ((songs[n], known[n]) for n in fitted), audio.codebook)
        model = AudioModel(audio.mel_filters, audio.codebook, Int8Table.quantize(fit.vectors), True)
        vectors[held] = [model.song_vector(features[n], Section()) for n in held]
    return vectors


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", type=Path)
    parser.add_argument("--model")
    arguments = parser.parse_args()
    bundle, songs = Bundle(arguments.model), list(read_catalogue(arguments.pairs, print))
    features = []
    for result in on_every_core([song.audio for song in songs if song.audio]):
        if isinstance(result, AudioError):
            raise result
        features.append(result)
    vectors, artists = held_out(bundle, songs, features), {str(s.audio): s.artist for s in songs}
    aucs = song_aucs(vectors.astype(np.float64), lyric_vectors(bundle, songs)[0])
    low, high = interval(aucs, np.array(list(artists.values())))
    print(f"{len(songs)} songs: AUC {aucs.mean():.3f} ({low:.3f} to {high:.3f})")

    cut = (read_blanks(arguments.pairs, split, print) for split in ("train", "valid", "test"))
    blanks = [b for part in cut for b in without_drafts(part) if b.task == "atypicality"]
    for blank in blanks:
        blank.song = str(blank.audio)
    known = KnownSongs(dict(zip(artists, vectors, strict=True)))
    completer = Completer(bundle, local_backends(bundle), known)
    own = {path: path for path in artists}
    options = {"n": _DEPTH, "fast": True}
    ranks = {
        name: outcomes_of(completer, blanks, audio, None, options).ranks.clip(max=_DEPTH + 1)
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
