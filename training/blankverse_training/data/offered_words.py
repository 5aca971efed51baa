"""Decides which of the words that a model reads are fit to offer, and how each is spelled."""

from collections.abc import Collection

import regex

from blankverse.errors import TrainingError
from blankverse.model.vocabulary import FIRST_WORD
from blankverse.text.content_filter import ContentFilter
from blankverse.text.language import OTHER
from blankverse.text.tokenizer import word_key
from blankverse_training.data.corpus import Corpus
from blankverse_training.data.spelling import dictionary_spelling
from blankverse_training.data.vocabulary import total

# Words that dictionaries lack or capitalise. No other two-letter or vowelless word is offered.
_SUNG = """
    a I O ah am an as at aw ax be by do go ha he hi ho if in is it ma me my no of oh on or ox pa so
    to uh up us we ya ye yo 'em ol' OK TV DJ Mr Mrs hmm shh 'til 'tis 'twas 'bout 'neath 'tween
    goin' doin' bein' lyin' dyin' usin' gonna wanna gotta tryna finna gimme lemme outta kinda lotta
    coulda shoulda woulda oughta whatcha getcha c'mon I'ma y'all lil' homie homies shawty momma
    papi mami baller ballers wifey woah yay yah naw whoo hella illest thang holla diss playa fam
    lordy nevermind heartbreaker rockstar rollercoaster fairytale mixtape bloodlust hearted
    amongst dreamt learnt snuck axe grey whisky judgement flyer pinky bandana aeroplane bended
    o'er ne'er e'er else's there'll there'd where'd what'd what'll this'll nothin's
"""
_SUNG_SPELLINGS = {word_key(spelling): spelling for spelling in _SUNG.split()}

_LABELS = "chorus choruses verse intro intros outro prechorus instrumental interlude"
# In the dictionary, but in lyrics these are pieces of words, foreign words or lost apostrophes.
_FRAGMENTS = """
    aah aka alt ans aux ave bap bey bis biz bro cal cam chi cit col com cor cos cox def dis don dos
    doz dun ell ems est etc fer foo fum git hes hon hos ids inc ind ins int ism jun ken lac lat lib
    lux mam mas med mes mil min moi mos mot mun mus nae nee non nos oho ope opp ops pah pas phi poi
    pol pom qua quo rec reg rel res rah sci sen sim sis sou tam tel tho tum tun uni val vol wot yer
    aint cant wont shes whats wheres hows whys thru nite ting tings ness lite ling ital sens tron
    nous mots pres prob para dona yous buts poms blat mach situ isms gens sous semi pips
"""
_NEVER = {*_LABELS.split(), *_FRAGMENTS.split()}
_NO_WORD = regex.compile(r".{1,2}(?:'s)?|[^aeiouy]+|.*\d.*|(?=[ivxl]+$)l?x{0,3}(?:ix|iv|v?i{0,3})")
_SHORT_CONTRACTIONS = {"he's", "it's"}

_TYPICAL_SHARE = 0.1
"""The paper's section 5.4: the top 10% by document frequency are typical."""
_NAME_SHARE = 0.001
"""The share of songs that a name must be in."""
_APOSTROPHE_S_SHARE = 0.007
"""The same for a word that ends in `'s`. Rarer ones fit anywhere, and crowd out better words."""
_OWN_WORD_SHARE = 0.03
"""A word in this share of the songs is offered even if the dictionary lacks it."""


def offered_words(corpus: Corpus, content: ContentFilter) -> dict[int, str]:
    """The spelling of each word id that may be offered."""
    # In English, `café` and `cafe` share an id. The commoner of the two is offered.
    uses = total([*corpus.catalogue, *corpus.background], "uses", OTHER).most_common()
    written = {corpus.vocabulary.id(key): key for key, _ in reversed(uses)}
    offered = {}
    for word, key in enumerate(corpus.vocabulary.keys, FIRST_WORD):
        if not corpus.word_counts[word] or content.is_slur(key):
            continue
        spelling: str | None = key
        if corpus.language.has_dictionary:
            songs = int(corpus.document_frequency[word])
            spelling = english_spelling(key, songs, corpus.catalogue_songs)
        if spelling:
            offered[word] = written[word] if spelling == key else spelling
    if not offered:
        raise TrainingError("The catalogue has no word that is fit to offer. Add more songs.")
    return offered


def typical_keys(corpus: Corpus, words: Collection[int]) -> set[str]:
    """Those of the word ids that most songs hold."""
    commonest = sorted(words, key=lambda word: -corpus.document_frequency[word])
    typical = commonest[: round(_TYPICAL_SHARE * len(words))]
    return {corpus.vocabulary.keys[word - FIRST_WORD] for word in typical}


def english_spelling(key: str, songs: int, all_songs: int) -> str | None:
    if key in _SUNG_SPELLINGS:
        return _SUNG_SPELLINGS[key]
    if is_junk(key):
        return None
    spelling = dictionary_spelling(key)
    if spelling is None:
        own = songs >= max(3, _OWN_WORD_SHARE * all_songs) and len(key) > 3
        return key if own and not _lacks_apostrophe(key) else None
    if spelling[0].isupper() and not key.startswith("i'"):
        return spelling if len(key) > 3 and songs >= _NAME_SHARE * all_songs else None
    return None if key.endswith("'s") and songs < _APOSTROPHE_S_SHARE * all_songs else spelling


def is_junk(key: str) -> bool:
    """Whether it is a label, a fragment, a number or an abbreviation."""
    return key in _NEVER or (bool(_NO_WORD.fullmatch(key)) and key not in _SHORT_CONTRACTIONS)


def _lacks_apostrophe(key: str) -> bool:
    return any(dictionary_spelling(f"{key[:-cut]}'{key[-cut:]}") for cut in (1, 2))
