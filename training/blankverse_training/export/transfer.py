"""Carries a bundle's optional parts over to a text part that was trained further.

Those parts are vectors that act on the old word vectors. Training moves the word vectors, so each
is fitted again, by least squares, to give every old word the score that it gave before.
"""

from dataclasses import replace

import msgspec
import numpy as np
from sklearn.linear_model import Ridge

from blankverse.arrays import Floats
from blankverse.audio.tag_model import TagModel
from blankverse.chords.emotion import SCALAR_FEATURES, EmotionModel
from blankverse.model.bundle import Bundle
from blankverse.model.manifest import TRANSFORMER_PART, ChordSettings
from blankverse.model.quantization import Int8Table
from blankverse.model.transformer_part import TransformerPart
from blankverse_training.audio.song_map import music_word_vectors
from blankverse_training.export.bundle_writer import BundleWriter
from blankverse_training.export.word_files import WordWeights, log_counts, word_files

_RIDGE = 1e-3
_PRIOR_USES = 5
"""Added to a word's uses in the new songs and to its expected uses, as a few may be chance."""


def transfer_parts(base: Bundle, text: Bundle, writer: BundleWriter) -> None:
    """`text` must begin with the words of `base`. No AUC is kept, as none was measured on it."""
    counts, old = base.text_array("counts", len(base.vocabulary)), base.manifest
    before, after = music_word_vectors(base), music_word_vectors(text)
    change, _ = _basis_change(before, after, counts[base.word_ids])
    if old.audio:
        if isinstance(audio := base.audio, TagModel):
            styles = audio.style_vectors @ change
            audio = replace(audio, vectors=audio.vectors @ change, style_vectors=styles)
        else:
            audio = replace(audio, vectors=Int8Table.quantize(audio.vectors.rows() @ change))
        writer.set_audio(audio, old.audio.songs)
    if old.chords:
        space = replace(base.chords, song_vectors=base.chords.song_vectors @ change)
        writer.set_chords(space, ChordSettings(old.chords.numerals, old.chords.songs))
    if old.emotion and base.emotion:
        writer.set_emotion(_emotion(base.emotion, text, counts), old.emotion.segments)
    if part := base.transformer:
        weights, surprise = _word_weights(base, part, text), part.settings.ranking.surprise
        files, ranking = word_files(text, weights, surprise)
        kept = {name: base.read(name) for name in TRANSFORMER_PART if name not in files}
        writer.set_transformer(
            kept | files, msgspec.structs.replace(part.settings, ranking=ranking)
        )


def _word_weights(base: Bundle, part: TransformerPart, text: Bundle) -> WordWeights:
    """The transformer keeps all its words, and gains those that the LSTMs have just learned."""
    old, new, head = part.words, text.lstm_words, part.head
    known, edge, vectors = len(base.lstm_words), new.width - 2, old.vectors.rows()
    places, learned = {key: row for row, key in enumerate(old.keys)}, set(new.keys)
    added = [row for row, key in enumerate(old.keys) if key not in learned]
    rows = np.array([*(places.get(key, -1) for key in new.keys), *added])
    counts = base.text_array("counts", len(base.vocabulary))[base.word_ids]
    lstm = new.vectors.rows()[:, :edge]
    change, shift = _basis_change(vectors[:known, :edge], lstm, counts)
    estimated = np.linalg.solve(change, (vectors[added, :edge] - shift).T).T

    own, biases = (
        vectors[rows, new.width : -2],
        head.tail[rows, 0] * part.settings.ranking.bias_unit,
    )
    if (unseen := np.flatnonzero(rows < 0)).size:
        own[unseen] = Ridge().fit(lstm[:known], own[:known]).predict(lstm[unseen])
        biases[unseen] = biases[:known][np.argsort(counts)[: 1 + known // 10]].mean()
    biases += _bias_changes(base, text, len(biases))

    def query(layer: Floats) -> Floats:
        return np.concatenate([layer[..., :edge] @ change, layer[..., new.width : -2]], axis=-1)

    spellings = [old.spellings[r] if r >= 0 else new.spellings[at] for at, r in enumerate(rows)]
    layers = query(head.weights), query(head.bias)
    return WordWeights(spellings, *layers, np.vstack([lstm, estimated]), own, biases)


def _bias_changes(base: Bundle, text: Bundle, words: int) -> Floats:
    """The log of how much more, or less, the new songs use each word than the old ones did.

    A rare word gains at least what it gained in the LSTMs, which a few uses lift further.
    """
    old = np.exp(log_counts(base, words))
    own = (np.exp(log_counts(text, words)) - old).clip(min=0)
    ratios = np.log((own + _PRIOR_USES) / (old * own.sum() / old.sum() + _PRIOR_USES))
    gained = text.lstm_biases(words) - base.lstm_biases(words)
    changes: Floats = ratios.clip(max=0) + np.maximum(gained, ratios).clip(min=0)
    return changes


def _emotion(old: EmotionModel, text: Bundle, counts: Floats) -> EmotionModel:
    change, shift = _basis_change(old.features.vectors.rows(), text.input_vectors.rows(), counts)
    scalar_weights, vector_weights = np.split(old.weights, [SCALAR_FEATURES])
    valence = np.pad(old.features.valence, (0, len(text.vocabulary) - len(counts)))
    return EmotionModel(
        replace(old.features, valence=valence),
        np.vstack([scalar_weights, change.T @ vector_weights]),
        old.bias + shift @ vector_weights,
    )


def _basis_change(old: Floats, new: Floats, counts: Floats) -> tuple[Floats, Floats]:
    """`change` and `shift`, such that `new @ change.T + shift` is close to `old`.

    The fit is of the difference, so that where the words say nothing, the change is the identity.
    """
    new = new[: len(old)]
    fit = Ridge(_RIDGE).fit(new.astype(np.float64), old - new, np.sqrt(counts))
    change = np.eye(old.shape[1]) + fit.coef_
    return change.astype(np.float32), fit.intercept_.astype(np.float32)
