"""Prepares what the trainer needs for each objective: a model, a corpus and a validation."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import torch

from blankverse.arrays import Floats, Ids
from blankverse.errors import TrainingError
from blankverse.model.bundle import Bundle
from blankverse.model.vocabulary import FIRST_WORD
from blankverse_training.audio.steps import AudioSteps, Patches, songs_with_audio
from blankverse_training.data.batches import Batches
from blankverse_training.data.catalogue import Song
from blankverse_training.data.corpus import Corpus
from blankverse_training.evaluate.blanks import TestBlank, cut_blanks, sample
from blankverse_training.evaluate.validation import AudioWords, music_blanks, validation
from blankverse_training.models.adaptation import continued_model
from blankverse_training.models.cooccurrence import initial_vectors
from blankverse_training.models.paper import LYRICS2VEC, Design, PaperModel
from blankverse_training.models.rhyme_classes import rhyme_classes
from blankverse_training.models.softmax import SoftmaxModel
from blankverse_training.settings import Settings
from blankverse_training.train.trainer import Run, Validate, fit
from blankverse_training.workspace import Artifact, Stored, Values, Workspace

_VALID_SONGS = 200


class _InitialWeights(Artifact):
    kind = "start"
    vectors = Stored[Floats]()
    classes = Stored[Ids]()


class _TrainedWeights(Artifact):
    kind = "models"


class Setup(NamedTuple):
    model: SoftmaxModel | PaperModel
    corpus: Corpus
    validate: Validate | None


def softmax_setup(
    corpus: Corpus,
    valid: Iterable[Song],
    settings: Settings,
    workspace: Workspace,
    base: Bundle | None = None,
) -> Setup:
    def start() -> Values:
        vectors = initial_vectors(corpus, settings.block, settings.seed)
        return {"vectors": vectors, "classes": rhyme_classes(corpus.vocabulary.keys)}

    blanks = blanks_of(sample(valid, _VALID_SONGS), corpus)
    validate = _validation(corpus, blanks, {}, settings)
    torch.manual_seed(settings.seed)
    if base:
        return Setup(continued_model(base, corpus, settings), corpus, validate)
    initial = workspace.step(_InitialWeights, [corpus.digest, settings.block, settings.seed], start)
    model = SoftmaxModel(corpus.word_counts, initial.classes.copy(), settings)
    model.start_from(torch.tensor(initial.vectors))
    return Setup(model, corpus, validate)


def paper_setup(
    corpus: Corpus,
    valid: Iterable[Song],
    settings: Settings,
    audio_steps: AudioSteps,
    patches: Sequence[Patches],
) -> Setup:
    songs, audio, size = sample(valid, _VALID_SONGS), {}, 0
    blanks = blanks_of(songs, corpus)
    if songs_with_audio(patches):
        codebook = audio_steps.codebook(patches, settings)
        size = len(codebook.centroids)
        corpus = replace(
            corpus, audio_words=[audio_steps.audio_words(h, codebook) for h in patches]
        )
        if any(song.audio for song in songs):
            found = audio_steps.audio_words(audio_steps.patches([s.audio for s in songs]), codebook)
            audio = {str(number): song for number, song in enumerate(found.by_song.rows())}
            picker = lyrics2vec(corpus, settings, size, audio_steps.workspace)
            blanks += music_blanks(picker, corpus, blanks, audio)
    torch.manual_seed(settings.seed)
    model = PaperModel(corpus, settings, size, Design())
    return Setup(model, corpus, _validation(corpus, blanks, audio, settings))


def lyrics2vec(corpus: Corpus, settings: Settings, size: int, workspace: Workspace) -> PaperModel:
    """The model that picks the Music tasks' blanks. It is trained as the scored model is."""
    torch.manual_seed(settings.seed)
    model = PaperModel(corpus, settings, size, LYRICS2VEC)
    return trained(model, corpus, settings, workspace, "lyrics2vec")


def trained(
    model: PaperModel,
    corpus: Corpus,
    settings: Settings,
    workspace: Workspace,
    name: str,
    validate: Validate | None = None,
) -> PaperModel:
    """Trains in this process alone, as a step of the workspace."""

    def weights() -> Values:
        fit(model, Batches(corpus, settings), settings, Run(validate=validate))
        return {key: array.numpy() for key, array in model.state_dict().items()}

    saved = workspace.step(_TrainedWeights, [name, corpus.digest, settings], weights)
    model.load_state_dict({key: torch.tensor(saved.load(key)) for key in model.state_dict()})
    return model.eval()


def blanks_of(songs: Sequence[Song], corpus: Corpus) -> list[TestBlank]:
    frequency = corpus.document_frequency[FIRST_WORD:].tolist()
    return list(
        cut_blanks(songs, Counter(dict(zip(corpus.vocabulary.keys, frequency, strict=True))))
    )


def _validation(
    corpus: Corpus, blanks: Sequence[TestBlank], audio: AudioWords, settings: Settings
) -> Validate | None:
    if not blanks and settings.keep == "best":
        raise TrainingError(
            "The best epoch is chosen on the valid split, which has no songs. Give some songs the "
            "split `valid`, or use --keep last."
        )
    return validation(corpus.vocabulary, blanks, audio) if blanks else None
