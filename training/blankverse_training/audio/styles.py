"""The song vector of each style, from the songs that have most of its tag."""

import numpy as np
from sklearn.preprocessing import normalize

from blankverse.audio.tagger import TAGS
from blankverse.model.bundle import Bundle
from blankverse_training.audio.song_map import Matrix, music_word_vectors

_SHARE_OF_SONGS = 0.05
_COMMON_WORDS = slice(100, 3000)
# The tagger hears `sad` as acoustic and `party` as hip-hop, so a mood is also given in words.
_MOOD_WORDS = {
    "sad": "sad lonely tears sorrow cry grief heartache goodbye",
    "happy": "happy joy smile laugh sunshine glad fun",
    "party": "party dance drinks celebrate club weekend",
    "sexy": "sexy kiss touch lips desire body",
    "chill": "easy slow relax breeze lazy calm",
    "chillout": "easy slow relax breeze drift calm",
    "mellow": "gentle soft quiet slow warm calm",
    "ambient": "drifting silence endless light air floating",
}
_WORDS_WEIGHT = 2.0


def style_directions(bundle: Bundle, logits: Matrix, songs: Matrix, newton_step: Matrix) -> Matrix:
    """(TAGS, song block), each of length one. `songs` holds the vector for each row of `logits`."""
    most = np.argsort(-logits, axis=0)[: max(1, round(_SHARE_OF_SONGS * len(songs)))]
    directions, words = normalize(songs[most].mean(axis=0)), music_word_vectors(bundle)
    usual = words[_COMMON_WORDS if len(words) > _COMMON_WORDS.stop else slice(None)].mean(axis=0)
    for mood, text in _MOOD_WORDS.items():
        if rows := [row for row in map(bundle.lstm_words.row, text.split()) if row is not None]:
            own = (words[rows].mean(axis=0, keepdims=True) - usual) @ newton_step
            directions[TAGS.index(mood)] += _WORDS_WEIGHT * normalize(own)[0]
    unit: Matrix = normalize(directions)
    return unit
