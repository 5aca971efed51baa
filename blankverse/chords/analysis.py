"""Analyses a sheet, finds neighbours in the chord space, and gives a progression's song vector."""

from collections.abc import Sequence

import numpy as np

from blankverse.arrays import Floats
from blankverse.chords.emotion import EMOTIONS, Segment
from blankverse.chords.keys import Key, chord_symbol, find_key, numeral, parse_key
from blankverse.chords.symbols import Chord, parse_chord
from blankverse.errors import RequestError
from blankverse.messages import (
    AnalyzedLine,
    AnalyzedSheet,
    NearChord,
    NearWord,
    Neighbours,
)
from blankverse.model.bundle import Bundle
from blankverse.phonetics.metre import scan
from blankverse.request import check_options, check_text
from blankverse.text.lyrics import Sheet, read_sheets
from blankverse.text.tokenizer import word_keys

MAX_SHEET_CHARACTERS = 500_000
MAX_SHEET_ROWS = 15_000


def given_key(text: str | None) -> Key | None:
    if text is None:
        return None
    check_text("key", text, 20)
    if (key := parse_key(text)) is None:
        raise RequestError(f'{text!r} is not a key. Give one like "G", "Bb" or "F#m".')
    return key


def song_vector(bundle: Bundle, chords: Sequence[Chord], key: Key | None) -> Floats:
    return bundle.chords.song_vector(chords, key or find_key(chords))


def analyze(bundle: Bundle, text: str, key: str | None) -> list[AnalyzedSheet]:
    check_text("sheet", text, MAX_SHEET_CHARACTERS)
    if len(text.splitlines()) > MAX_SHEET_ROWS:
        raise RequestError(f"The sheet has over {MAX_SHEET_ROWS:,} rows. Give fewer songs at once.")
    stated = given_key(key)
    if not (sheets := read_sheets(text, stated)):
        raise RequestError("The sheet has no sung line and no chords. Give a song's text.")
    return [_analyzed(bundle, sheet, stated) for sheet in sheets]


def _analyzed(bundle: Bundle, sheet: Sheet, stated: Key | None) -> AnalyzedSheet:
    keys = (stated, stated) if stated else sheet.keys()
    written_keys = [stated] * len(sheet.lines) if stated else sheet.written_keys()
    scansions = scan(line.text for line in sheet.lines)
    lines = []
    for number, (line, scansion, (emotion, confidence)) in enumerate(
        zip(sheet.lines, scansions, _emotions(bundle, sheet), strict=True)
    ):
        words = line.text.split()
        lines.append(
            AnalyzedLine(
                text=line.text,
                chords=[chord.symbol for chord in line.chords],
                numerals=[numeral(chord, written_keys[number]) for chord in line.chords],
                on_words=[words[place] for place in line.places],
                row=line.row,
                syllables=scansion.syllables,
                rhyme=scansion.rhyme,
                end_word=scansion.end_word,
                emotion=emotion,
                confidence=confidence,
            )
        )
    return AnalyzedSheet(lines, keys[0].name if keys else None, sheet.fields.get("title"))


def _emotions(bundle: Bundle, sheet: Sheet) -> list[tuple[str | None, float | None]]:
    """Each line's most probable emotion, and its probability."""
    if bundle.emotion is None:
        return [(None, None)] * len(sheet.lines)
    probs = bundle.emotion.probs([Segment(line.text, line.chords) for line in sheet.lines])
    return [(EMOTIONS[row.argmax()], round(float(row.max()), 2)) for row in probs]


def near(bundle: Bundle, query: str, key_name: str | None, n: int) -> Neighbours:
    """A chord is told from a word by its capital: `Am` is a chord, and `am` a word."""
    check_text("chord or word", query, 100)
    check_options(n=n)
    space, key = bundle.chords, given_key(key_name) or Key.on(0, minor=False)
    if chord := parse_chord(query.strip()):
        if (row := space.row(chord, key)) is None:
            raise RequestError(
                f"{chord.symbol} is too rare in {key.name} to have neighbours. Check the key."
            )
        used = chord_symbol(space.numerals[row], key)
    else:
        place = _nearest_placed_word(bundle, query)
        row, used = len(space.numerals) + place, bundle.lstm_words.spellings[space.word_rows[place]]
    cosines = space.cosines(row)
    others, scores = np.argsort(-cosines), cosines.astype(float).round(3).tolist()
    others, numerals = others[others != row], len(space.numerals)
    chords = [
        _near_chord(space.numerals[other], key, scores[other])
        for other in others[others < numerals][:n]
    ]
    words = [
        NearWord(bundle.lstm_words.spellings[space.word_rows[other - numerals]], scores[other])
        for other in others[others >= numerals][:n]
    ]
    return Neighbours(used, key.name, chords, words)


def _near_chord(paper_numeral: str, key: Key, score: float) -> NearChord:
    symbol = chord_symbol(paper_numeral, key)
    spelled = parse_chord(symbol)
    assert spelled is not None
    return NearChord(symbol, numeral(spelled, key), score)


def _nearest_placed_word(bundle: Bundle, query: str) -> int:
    """Sheets hold few words, so the one most like the query may stand in for it."""
    keys = word_keys(query)
    if len(keys) != 1 or keys[0] not in bundle.vocabulary:
        raise RequestError(f"{query!r} is neither a chord nor one word that the model knows.")
    ids = [*bundle.vocabulary.ids(keys), *bundle.word_ids[bundle.chords.word_rows]]
    vectors = bundle.input_vectors.unit_rows(np.array(ids))
    return int((vectors[1:] @ vectors[0]).argmax())
