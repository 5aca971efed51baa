"""Chooses the words that a model with a transformer offers, beyond those of its LSTMs.

A word's vector can come from its subword pieces, so it need not be common in the catalogue.
"""

from collections import Counter
from collections.abc import Collection, Iterator

from blankverse.model.bundle import Bundle
from blankverse.text.tokenizer import word_key
from blankverse_training.data.corpus import Corpus
from blankverse_training.data.offered_words import is_junk
from blankverse_training.data.spelling import dictionary_spelling, is_listed
from blankverse_training.data.vocabulary import total
from blankverse_training.transformer.passages import Passages
from blankverse_training.transformer.word_lists import LEFT_OUT, LISTED_WORDS

_MIN_LETTERS = 4
"""Most shorter words that the LSTMs lack are abbreviations."""
_BACKGROUND_SONGS, _BACKGROUND_SONGS_FOR_NAME = 8, 60
_APOSTROPHE_S_SONGS = 20
_COMMON_STEM_SONGS = 10
_ENDINGS = ("s", "es", "ed", "d", "ing")


def wider_vocabulary(
    text: Bundle, corpus: Corpus, passages: Passages, whole_pieces: Collection[str]
) -> dict[str, str]:
    """Each word's spelling by its key. The bundle's own come first, and then the commonest.

    `whole_pieces` are the words that the transformer's tokenizer keeps in one piece.
    """
    own = dict(zip(text.lstm_words.keys, text.lstm_words.spellings, strict=True))
    if not text.language.has_dictionary:
        return own
    songs = total(corpus.catalogue, "songs", text.language)
    background = total(corpus.background, "songs", text.language)
    added = dict(_admitted(songs, background, passages.capitalised, whole_pieces))
    added |= {word_key(spelling): spelling for spelling in LISTED_WORDS}
    new = (key for key in added if key not in own and not text.language.content.is_slur(key))
    order = sorted(new, key=lambda key: (-songs[key], -background[key], key))
    words = own | {key: added[key] for key in order}
    # The dictionary has `john` and `John`, so the songs decide which is meant.
    names = (key for key in passages.names & words.keys() if is_listed(key.capitalize()))
    return words | {key: key.capitalize() for key in names if words[key] == key}


def _admitted(
    songs: Counter[str], background: Counter[str], capitalised: Counter[str], whole: Collection[str]
) -> Iterator[tuple[str, str]]:
    for key in {*songs, *background, *map(str.lower, whole)} - LEFT_OUT:
        letters = key.removesuffix("'s")
        if len(key) < _MIN_LETTERS or not (letters.isascii() and letters.isalpha()) or is_junk(key):
            continue
        if (spelling := dictionary_spelling(key)) is None:
            continue
        if letters != key:
            is_used = songs[key] >= _APOSTROPHE_S_SONGS and spelling.islower()
        elif spelling.endswith("'"):
            is_used = songs[key] > 1
        elif spelling.istitle():
            is_sung = songs[key] and capitalised[key] + (spelling in whole) > 1
            is_used = is_sung or capitalised[key] >= _BACKGROUND_SONGS_FOR_NAME
        else:
            stems = (key.removesuffix(ending) for ending in _ENDINGS)
            is_inflection = any(songs[stem] >= _COMMON_STEM_SONGS for stem in stems)
            enough = 1 if is_inflection else _BACKGROUND_SONGS
            is_used = bool(songs[key]) or key in whole or background[key] >= enough
        if is_used:
            yield key, spelling
