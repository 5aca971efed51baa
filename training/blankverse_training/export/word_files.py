"""Writes the files that tie a transformer to a text part: its words, their vectors and its head."""

from typing import NamedTuple

import msgspec
import numpy as np
import safetensors.numpy

from blankverse.arrays import Floats
from blankverse.model import manifest
from blankverse.model.bundle import Bundle
from blankverse.model.manifest import Softmax
from blankverse.model.quantization import MixedTable
from blankverse.model.transformer_part import WordList
from blankverse.model.transformer_tables import Head
from blankverse.text.tokenizer import word_key
from blankverse_training.export.text_part import scaled_tail
from blankverse_training.models.softmax import COUNT_FLOOR

_INT8_WORDS = 11_000


class WordWeights(NamedTuple):
    """A `Head` before it is quantized. Each word has a row, and the text part's come first."""

    spellings: list[str]
    query_weights: Floats
    """(state width, vector width): for the LSTM vector, and then for the transformer's own."""
    query_bias: Floats
    lstm_vectors: Floats
    own_vectors: Floats
    biases: Floats


def log_counts(text: Bundle, words: int) -> Floats:
    counts = text.text_array("counts", len(text.vocabulary))[text.word_ids]
    logs: Floats = np.log(np.pad(counts, (0, words - len(counts))) + COUNT_FLOOR)
    return logs


def word_files(
    text: Bundle, weights: WordWeights, surprise: float
) -> tuple[dict[str, bytes], Softmax]:
    spellings, known, edge = weights.spellings, len(text.lstm_words), weights.lstm_vectors.shape[1]
    # The whole vector has one int8 scale, so its parts are brought to one size.
    own = weights.own_vectors - weights.own_vectors.mean(axis=0)
    gain = weights.lstm_vectors.std() / max(own.std(), 1e-12)
    tail = np.stack([weights.biases, log_counts(text, len(spellings))], axis=1)
    tail, ranking = scaled_tail(weights.lstm_vectors, tail, surprise)

    def widened(query: Floats) -> Floats:
        """With zeros for both the LSTMs' tail and the whole vector's."""
        zeros = np.zeros((*query.shape[:-1], 2), np.float32)
        return np.concatenate([query[..., :edge], zeros, query[..., edge:] / gain, zeros], axis=-1)

    added = [text.language.content.is_profane(word_key(word)) for word in spellings[known:]]
    head = Head(
        widened(weights.query_weights),
        widened(weights.query_bias),
        MixedTable.quantize(gain * own, _INT8_WORDS),
        MixedTable.quantize(weights.lstm_vectors[known:], 0),
        tail,
        np.append(text.lstm_words.atypical, np.ones(len(added), bool)),
        np.append(text.lstm_words.explicit, np.array(added, bool)),
    )
    files = {
        manifest.WORD_LIST: msgspec.json.encode(WordList(spellings)),
        manifest.WORDS: safetensors.numpy.save(dict(head.to_arrays())),
    }
    return files, ranking
