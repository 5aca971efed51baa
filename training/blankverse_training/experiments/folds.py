"""Trains and scores every model of the paper, cross-validated by artist.

Few songs have audio. So each kind of model first learns from the songs without, once, and is then
fine-tuned on each fold's songs that have it. Every model gets the same songs and epochs.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
import torch
from sklearn.model_selection import GroupKFold, GroupShuffleSplit

from blankverse.arrays import Ids
from blankverse.errors import TrainingError
from blankverse.model.vocabulary import FIRST_WORD
from blankverse_training.audio.steps import AudioSteps, songs_with_audio
from blankverse_training.data.catalogue import Song, ignore_skip, read_catalogue
from blankverse_training.data.corpus import Corpus, prepare
from blankverse_training.data.offered_words import typical_keys
from blankverse_training.evaluate.blanks import MAX_SONGS, TestBlank, sample, without_drafts
from blankverse_training.evaluate.scores import Outcomes, shuffled
from blankverse_training.evaluate.validation import best_words, music_blanks, ranks, validation
from blankverse_training.models.paper import DESIGNS, Design, PaperModel
from blankverse_training.pipeline import Job
from blankverse_training.settings import Settings
from blankverse_training.train.setup import blanks_of, lyrics2vec, trained
from blankverse_training.workspace import Workspace

DRAFTS = ("I ___ you", "The ___ in my heart")
SHUFFLED = ", shuffled audio"
_VALID_SHARE = 1 / 9
"""The share of the artists outside a test fold. Ten folds give the paper's 80/10/10 split."""
_MIN_FOLD_ARTISTS = 3
_INITIAL_AUDIO_SCALE = 0.1
"""Audio-word vectors start small, so that they do not undo the pre-training without audio."""


class Plan(NamedTuple):
    text: Settings
    audio: Settings
    """For the songs that have audio."""
    folds: int
    text_songs: int | None


class Example(NamedTuple):
    draft: str
    audio: Path | None
    model: str
    words: list[str]


class Results(NamedTuple):
    plan: Plan
    corpus: Corpus
    pairs: int
    typical: set[str]
    blanks: list[TestBlank]
    outcomes: dict[str, Outcomes]
    """For those blanks, by model."""
    examples: list[Example]


def run(job: Job, plan: Plan, workspace: Workspace, examples: Sequence[Path]) -> Results:
    study, clips = _study(job, plan, workspace, examples)
    vocabulary, audio = study.corpus.vocabulary, study.audio
    typical = typical_keys(study.corpus, range(FIRST_WORD, len(vocabulary)))
    typical_ids, blanks, shown = vocabulary.ids(typical), list[TestBlank](), list[Example]()
    found = defaultdict[str, list[Ids]](list)
    for fold, (train, valid, test) in enumerate(study.folds()):
        corpus = study.corpus.only(np.isin(np.arange(study.corpus.catalogue_songs), train))
        last = msgspec.structs.replace(plan.audio, keep="last")
        picker = lyrics2vec(corpus, last, study.audio_words, workspace)
        choosing = music_blanks(picker, corpus, study.blanks(valid), audio)
        testing = study.blanks(test)
        testing += music_blanks(picker, corpus, testing, audio)
        blanks += testing
        others = shuffled({str(song): audio[str(song)] for song in test})
        for name, design in DESIGNS.items():
            validate = validation(vocabulary, choosing, audio) if choosing else None
            label = f"{name} after {plan.text}"
            model = trained(study.started(design), corpus, plan.audio, workspace, label, validate)
            found[name].append(best_words(model, vocabulary, testing, audio))
            if design.audio:
                found[name + SHUFFLED].append(best_words(model, vocabulary, testing, others))
            if fold == 0 and not design.mlp:
                shown += _examples(name, model, study.corpus, clips)
    outcomes = {
        name: Outcomes(ranks(best, vocabulary, blanks), 1 - np.isin(best, typical_ids).mean(axis=1))
        for name, best in zip(found, map(np.concatenate, found.values()), strict=True)
    }
    return Results(plan, study.corpus, len(audio), typical, blanks, outcomes, shown)


@dataclass(frozen=True)
class _Study:
    plan: Plan
    workspace: Workspace
    corpus: Corpus
    """The songs without audio, then those with."""
    text_songs: int
    pairs: dict[int, Song]
    audio: dict[str, Ids]
    audio_words: int

    def folds(self) -> Iterator[tuple[Ids, Ids, Ids]]:
        """The numbers of each fold's train, valid and test songs."""
        songs = np.array(list(self.pairs))
        artists = np.array([song.artist.casefold() or str(n) for n, song in self.pairs.items()])
        if len(set(artists)) < _MIN_FOLD_ARTISTS * self.plan.folds:
            raise TrainingError(
                f"{len(set(artists))} artists have usable audio, and {self.plan.folds} folds need "
                f"{_MIN_FOLD_ARTISTS * self.plan.folds}. Add songs, or give fewer --folds."
            )
        inner = GroupShuffleSplit(1, test_size=_VALID_SHARE, random_state=self.plan.text.seed)
        for rest, test in GroupKFold(self.plan.folds).split(songs, groups=artists):
            train, valid = next(inner.split(rest, groups=artists[rest]))
            scored = (part[:: 1 + len(songs) // MAX_SONGS] for part in (rest[valid], test))
            yield songs[rest[train]], songs[next(scored)], songs[next(scored)]

    def blanks(self, songs: Ids) -> list[TestBlank]:
        cut = without_drafts(blanks_of([self.pairs[song] for song in songs], self.corpus))
        return [msgspec.structs.replace(b, song=str(songs[int(b.song)])) for b in cut]

    def started(self, design: Design) -> PaperModel:
        """A model that has learned from the songs without audio."""
        settings = msgspec.structs.replace(self.plan.text, keep="last")
        torch.manual_seed(settings.seed)
        text_only = PaperModel(self.corpus, settings, self.audio_words, design._replace(audio=None))
        if self.text_songs:
            corpus = self.corpus.only(np.arange(self.corpus.catalogue_songs) < self.text_songs)
            trained(text_only, corpus, settings, self.workspace, str(text_only.design))
        model = PaperModel(self.corpus, settings, self.audio_words, design)
        model.load_state_dict(text_only.state_dict())
        model.audio.weight.data *= _INITIAL_AUDIO_SCALE if self.text_songs else 1
        return model


def _study(
    job: Job, plan: Plan, workspace: Workspace, examples: Sequence[Path]
) -> tuple[_Study, dict[Path, Ids]]:
    """The prepared data, and the audio-words of each example."""
    pairs = [s for path in job.catalogues for s in read_catalogue(path, job.skip) if s.audio]
    tested = {song.artist.casefold() for song in pairs} - {""}
    others = (
        song
        for path in job.catalogues
        for song in read_catalogue(path, ignore_skip)
        if not song.audio and song.is_in("train") and song.artist.casefold() not in tested
    )
    text = list(others) if plan.text_songs is None else sample(others, plan.text_songs)
    corpus = prepare(workspace, chain(text, pairs), [], plan.text)
    audio_steps = AudioSteps(workspace, job.featurizer, job.skip)
    patches = [audio_steps.patches(shard.audio_paths) for shard in corpus.catalogue]
    if not songs_with_audio(patches):
        raise TrainingError("No song has usable audio, which the experiments are about. Add some.")
    codebook = audio_steps.codebook(patches, plan.text)
    corpus = replace(corpus, audio_words=[audio_steps.audio_words(h, codebook) for h in patches])
    audio = dict(enumerate(song for shard in corpus.audio_words for song in shard.by_song.rows()))
    usable = {number: song for number, song in enumerate(pairs, len(text)) if len(audio[number])}
    named = {str(number): audio[number] for number in usable}
    study = _Study(plan, workspace, corpus, len(text), usable, named, len(codebook.centroids))
    clips = audio_steps.audio_words(audio_steps.patches(examples), codebook).by_song.rows()
    return study, {path: clip for path, clip in zip(examples, clips, strict=True) if len(clip)}


def _examples(
    name: str, model: PaperModel, corpus: Corpus, clips: dict[Path, Ids]
) -> Iterator[Example]:
    audio = {str(path): clip for path, clip in clips.items()}
    for draft in DRAFTS:
        for path in clips if model.design.audio else [None]:
            blank = TestBlank("typicality", draft, "", str(path))
            (best,) = best_words(model, corpus.vocabulary, [blank], audio).tolist()
            yield Example(draft, path, name, [corpus.vocabulary.keys[w - FIRST_WORD] for w in best])
