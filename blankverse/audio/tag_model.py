"""A bundle's audio part with a tagger: from a song's tags, or a named style, to a song vector."""

import math
import re
from dataclasses import dataclass

import numpy as np

from blankverse.arrays import Floats
from blankverse.audio.features import FRAMES_PER_SECOND, FeatureExtractor, Features
from blankverse.audio.tagger import TAGS, Tagger
from blankverse.errors import AudioError, RequestError
from blankverse.messages import Tag
from blankverse.request import Section

STYLES = sorted(tag for tag in TAGS if "vocalist" not in tag)
"""The tags that we tell and take. Those about the singer's sex are left out."""
_TOLD_TAGS = 8
_OTHER_NAMES = {"r&b": "rnb", "rap": "hip-hop"}


@dataclass(frozen=True)
class TagModel:
    mel_filters: Floats
    tagger: Tagger
    mean_logits: Floats
    """Those of the catalogue's average song, whose vector is zero."""
    vectors: Floats
    """(TAGS, song block): what one more logit of each tag adds."""
    style_vectors: Floats
    """(TAGS, song block): the song vector of each tag as a style."""
    metric: Floats
    """(TAGS, TAGS): the squared length of a difference in logits, by how far it steers. The
    catalogue's most unusual song has length one."""

    @property
    def extractor(self) -> FeatureExtractor:
        return FeatureExtractor(self.mel_filters, self.tagger)

    def song_vector(self, features: Features, section: Section) -> Floats:
        return self.vector_of(mean_logits(self.tagger, features, section))

    def vector_of(self, logits: Floats) -> Floats:
        """A sound unlike any song steers no further than a song can."""
        difference = logits - self.mean_logits
        length = math.sqrt(max(1, difference @ self.metric @ difference))
        return (difference @ self.vectors / length).astype(np.float32)

    def tags(self, features: Features, section: Section) -> list[Tag]:
        logits, shares = _patches(self.tagger, features, section)
        scores = dict(zip(TAGS, (shares @ (np.tanh(logits / 2) / 2 + 0.5)).tolist(), strict=True))
        best = sorted(STYLES, key=scores.__getitem__, reverse=True)[:_TOLD_TAGS]
        return [Tag(tag, round(scores[tag], 3)) for tag in best]

    def style_vector(self, text: str) -> Floats:
        """Several styles together steer as far as one does."""
        own = self.style_vectors[list(map(TAGS.index, styles_in(text)))]
        length, total = np.linalg.norm(own, axis=1).max(initial=0), own.sum(axis=0)
        vector: Floats = total * (length / np.linalg.norm(total).clip(min=1e-12))
        return vector


def mean_logits(tagger: Tagger, features: Features, section: Section) -> Floats:
    logits, shares = _patches(tagger, features, section)
    mean: Floats = shares @ logits
    return mean


def is_tagged_by(tagger: Tagger, features: Features) -> bool:
    taggram = features.taggram
    return taggram is not None and np.array_equal(taggram.tagger_digest, tagger.digest)


def _patches(tagger: Tagger, features: Features, section: Section) -> tuple[Floats, Floats]:
    """Each patch's logits, and the share of the section's sound that lies nearest to it."""
    if not (features.taggram and is_tagged_by(tagger, features)):
        raise AudioError("It was tagged by another tagger. Featurize it with this model's.")
    logits, middles, _ = features.taggram
    seconds = features.frames(section, skip_pauses=True) / FRAMES_PER_SECOND
    nearest = np.searchsorted((middles[:-1] + middles[1:]) / 2, seconds)
    return logits, (np.bincount(nearest, minlength=len(logits)) / len(seconds)).astype(np.float32)


def styles_in(text: str) -> list[str]:
    """Case, hyphens and spaces make no difference, and commas may be left out: `Sad hip hop`."""
    names = {_letters(name): _OTHER_NAMES.get(name, name) for name in (*STYLES, *_OTHER_NAMES)}
    found = dict[str, None]()
    for part in re.split(r"[,;/+\n]", text):
        words = [word for each in re.split(r"[\s-]", part) if (word := _letters(each))]
        while words:
            counts = (count for count in (3, 2, 1) if "".join(words[:count]) in names)
            if not (count := next(counts, 0)):
                known = ", ".join(STYLES)
                raise RequestError(f"{part.strip()[:50]!r} is not a style. Choose from: {known}.")
            found[names["".join(words[:count])]], words = None, words[count:]
    return list(found)


def _letters(text: str) -> str:
    return re.sub(r"[^\w&]", "", text.casefold())
