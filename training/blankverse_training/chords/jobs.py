"""From sheets to a bundle's chord and emotion parts, or to vectors in word2vec's format."""

from collections.abc import Sequence

import numpy as np

from blankverse.arrays import Floats
from blankverse.atomic import atomic_path
from blankverse.chords.space import ChordSpace
from blankverse.errors import TrainingError
from blankverse.model.bundle import Bundle
from blankverse.model.manifest import ChordSettings, Softmax, Source
from blankverse.model.quantization import Int8Table
from blankverse.text.lyrics import Sheet
from blankverse_training.audio.song_map import MIN_SONGS, Regularization, fit_song_map
from blankverse_training.chords import emotion
from blankverse_training.chords.emotion import Labelled
from blankverse_training.chords.sheets import languages
from blankverse_training.chords.skipgram import Variant, centred, embed
from blankverse_training.data.catalogue import Song
from blankverse_training.export.bundle_writer import BundleWriter
from blankverse_training.output import Output

_REGULARIZATION = Regularization(rank=4, ridge=30_000.0, gain=1.2)


def add_to_bundle(
    bundle: Bundle, sheets: Sequence[Sheet], out: Output, labelled: tuple[Labelled, Labelled] | None
) -> Bundle:
    """A copy at `out` with a new chord part. With segments and verse, a new emotion part too."""
    if not isinstance(bundle.manifest.ranking, Softmax):
        raise TrainingError("Chords need a song block that lyrics shaped. Give a softmax model.")
    writer = BundleWriter.copy_of(bundle)
    writer.set_chords(*_chord_space(bundle, sheets))
    sources = [source for source in bundle.manifest.sources if source.role != "chords"]
    writer.set_sources([*sources, Source("sheets", "chords", len(sheets))])
    if labelled:
        data, verse = labelled
        features = emotion.features_for(bundle)
        inputs = features.of(data.segments + verse.segments)
        labels = np.hstack([data.labels, verse.labels])
        writer.set_emotion(emotion.fit(features, inputs, labels, len(verse.labels)), len(labels))
    return writer.write(out)


def _chord_space(bundle: Bundle, sheets: Sequence[Sheet]) -> tuple[ChordSpace, ChordSettings]:
    words, chords = languages(sheets)
    lyrics = ["\n".join(line.text for line in sheet.lines).strip() for sheet in sheets]
    uses = np.zeros((len(sheets), len(chords.names) + 1))  # The last column is for rare numerals.
    np.add.at(uses, (chords.songs, chords.tokens), 1)
    sung = [number for number, song in enumerate(lyrics) if song]
    if len(sung) < MIN_SONGS or len(chords.names) < 2:
        raise TrainingError(f"Give at least {MIN_SONGS} songs with words, and some shared chords.")
    found = embed(words, chords)

    numerals = found.chords / np.linalg.norm(found.chords, axis=1, keepdims=True)
    music = (uses[sung, :-1] / uses[sung, :-1].sum(axis=1, keepdims=True).clip(min=1)) @ numerals
    songs = [Song(lyrics[number], sheets[number].fields.get("artist", "")) for number in sung]
    song_map = fit_song_map(
        bundle, songs, music[None], numerals.astype(np.float64), _REGULARIZATION
    )

    clean = np.flatnonzero(~bundle.lstm_words.explicit)
    rows = dict(zip(bundle.word_ids[clean].tolist(), clean.tolist(), strict=True))
    ids = enumerate(bundle.vocabulary.ids(words.names))
    placed = {number: rows.pop(word) for number, word in ids if word in rows}
    if not placed:
        raise TrainingError("The sheets share no words with the model. Train it on their lyrics.")
    space = ChordSpace(
        numerals=chords.names,
        word_rows=np.array(list(placed.values())),
        vectors=Int8Table.quantize(
            np.vstack([centred(found.chords), centred(found.words)[list(placed)]])
        ),
        song_vectors=song_map.vectors,
    )
    low, high = (round(bound, 3) for bound in song_map.auc_interval)
    return space, ChordSettings(chords.names, len(songs), round(song_map.auc, 3), (low, high))


def export_vectors(sheets: Sequence[Sheet], variant: Variant, out: Output) -> int:
    """Numerals are written in brackets, as `[vi]`, so that none is taken for a word."""
    words, chords = languages(sheets)
    found = embed(words, chords, variant)
    rows: list[tuple[str, Floats]] = []
    if variant != "chords":
        rows += zip(words.names, found.words, strict=True)
    if variant != "lyrics":
        rows += zip((f"[{name}]" for name in chords.names), found.chords, strict=True)
    out.check_file()
    with atomic_path(out.path) as path, path.open("wb") as file:
        file.write(f"{len(rows)} {found.words.shape[1]}\n".encode())
        for name, vector in rows:
            file.write(f"{name} {' '.join(f'{x:.5f}' for x in vector.tolist())}\n".encode())
    return len(rows)
