"""Adds a transformer to a bundle: from passages, through a teacher, to the part's files."""

import math
import random
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import compress
from pathlib import Path

import msgspec
import numpy as np
import torch
from torch import Tensor

from blankverse.errors import TrainingError
from blankverse.model.bundle import Bundle
from blankverse.model.manifest import LstmWeights, TransformerSettings
from blankverse.model.transformer_tables import Pieces
from blankverse_training.data.catalogue import Song
from blankverse_training.data.corpus import Corpus
from blankverse_training.export.bundle_writer import BundleWriter
from blankverse_training.export.transformer_files import (
    piece_table,
    prompt_format,
    transformer_files,
)
from blankverse_training.export.word_files import WordWeights, log_counts, word_files
from blankverse_training.models.softmax import DEFAULT_SURPRISE
from blankverse_training.output import Output
from blankverse_training.settings import FineTuning, Settings
from blankverse_training.train.trainer import Run, fit
from blankverse_training.transformer.batches import NO_WORD, mask_batches, prompt_batches
from blankverse_training.transformer.frozen import FROZEN_HEADING, FrozenReader, prompt_of
from blankverse_training.transformer.head import WordHead, Words
from blankverse_training.transformer.mixture import Mixture, WordTerms, fit_mixture
from blankverse_training.transformer.models import FineTuned, HeadOnStates, Teacher
from blankverse_training.transformer.passages import Passage, cut_passages, mask_probs, masked_again
from blankverse_training.transformer.pretrained import Pretrained
from blankverse_training.transformer.wider_vocabulary import wider_vocabulary
from blankverse_training.transformer.word_vectors import lstm_vectors, piece_vectors
from blankverse_training.workspace import Workspace

_SAMPLE_PROMPTS, _COUNTED_PROMPTS, _SAMPLE_STATES = 48, 20_000, 20_000
_TRIAL_PROMPTS, _MAX_MASKINGS = 8, 5
_TEACHER_EPOCHS = 2.0
_SPARE_PIECES = 4
"""Room for the mark of an unfinished line."""


class TransformerJob:
    def __init__(
        self,
        text: Bundle,
        corpus: Corpus,
        songs: Iterable[Iterable[Song]],
        tuning: FineTuning,
        seed: int,
        workspace: Workspace,
        run: Run,
    ) -> None:
        """`songs` are the corpus's catalogue and background, and `text` has the LSTMs."""
        self._text, self._tuning, self._workspace, self._run = text, tuning, workspace, run
        # Each parameter's `rate_factor` is its own rate.
        self._settings = Settings(learning_rate=1, seed=seed)
        self._model = Pretrained(tuning.transformer)
        self._heading = FROZEN_HEADING if tuning.freeze else ""
        with run.processes.main_first():
            cut = cut_passages(workspace, corpus, songs, tuning.most_words, seed)
        self._spellings = wider_vocabulary(text, corpus, cut, self._model.whole_pieces())
        self._mask_probs = mask_probs(corpus)
        self._epochs, passages = tuning.transformer_epochs, cut.sampled
        if not (tuning.teacher or tuning.freeze):
            # No stored states tie the masks down, so the first epochs each get new ones.
            rng, copies = random.Random(seed), min(math.ceil(self._epochs), _MAX_MASKINGS)
            passages = [masked_again(p, self._mask_probs, rng) for p in passages * copies]
            self._epochs /= copies
        self._passages = self._short_enough(self._model, passages)
        self._teacher = Pretrained(tuning.teacher) if tuning.teacher else None
        if self._teacher:
            self._passages = self._short_enough(self._teacher, self._passages)
        rows, fold = {key: row for row, key in enumerate(self._spellings)}, text.language.fold
        answers = (key for passage in self._passages for key in passage.answers)
        self._answers = torch.tensor([rows.get(fold(key), NO_WORD) for key in answers])
        if not (self._answers != NO_WORD).any():
            raise TrainingError(
                "The catalogue has too few words for a transformer. Add more songs."
            )

    def train(self) -> WordHead:
        """In every process. It ends with the model and the head on the CPU."""
        model, tuning, manifest = self._model, self._tuning, self._text.manifest
        width = 3 * manifest.block - manifest.word_width - 2
        if tuning.freeze:
            return self._frozen(model, width, self._epochs).head
        # If the model cannot be exported, that must show before hours of training.
        transformer_files(Pretrained(model.name), self._pieces, self._prompts(_TRIAL_PROMPTS))
        teacher = None
        if self._teacher:
            whole_width = self._teacher.piece_vectors.shape[1]
            teacher = self._frozen(self._teacher, whole_width, _TEACHER_EPOCHS)
        # The model learns to read the input vectors as the bundle will store them.
        model.input_vectors = torch.from_numpy(self._pieces.of(np.arange(len(model.input_vectors))))
        with torch.no_grad():
            head = self._head(model, model(model.padded(self._prompts(_SAMPLE_PROMPTS))), width)
        tuned = FineTuned(model, head, self._answers, teacher, tuning.transformer_learning_rate)
        writer, seed = model.prompt_writer(self._spellings.items()), self._settings.seed
        batches = prompt_batches(self._passages, model, writer, self._epochs, seed)
        fit(tuned, batches, self._settings, self._run)
        return head

    @torch.no_grad()
    def export(self, head: WordHead, writer: BundleWriter, valid: Sequence[Song]) -> None:
        """`valid` songs set how much the transformer counts beside the LSTMs."""
        model, text, count = self._model, self._text, len(self._spellings)
        files = transformer_files(model, self._pieces, self._prompts(_SAMPLE_PROMPTS))
        lstm_bias = torch.from_numpy(text.lstm_biases(count))
        words, (query_weights, query_bias) = self._words, head.query_layer()
        terms = WordTerms(head.word_biases(), lstm_bias, words.log_counts, words.is_added.float())

        def set_part(mixture: Mixture) -> None:
            layers = (mixture.verse * query_weights, mixture.verse * query_bias)
            arrays = (*layers, words.lstm_vectors, head.own.data, terms.total(mixture))
            weights = WordWeights(list(self._spellings.values()), *(a.numpy() for a in arrays))
            of_words, ranking = word_files(text, weights, DEFAULT_SURPRISE)
            lstm_weights = LstmWeights(mixture.sides, mixture.topic, mixture.rhyme)
            described = self._hyperparameters() | {"mixture": mixture._asdict()}
            prompt = prompt_format(model, self._heading)
            part = TransformerSettings(prompt, ranking, lstm_weights, described)
            writer.set_transformer(files | of_words, part)

        set_part(Mixture(verse=1))
        trial = writer.write(Output(self._workspace.folder / "trial", overwrite=True))
        set_part(fit_mixture(trial, terms, valid, self._mask_probs))

    def _hyperparameters(self) -> dict[str, object]:
        """A folder is named without its path, which may be private."""
        given = {"transformer": self._tuning.transformer, "teacher": self._tuning.teacher}
        folders = {key: Path(name).expanduser() for key, name in given.items() if name}
        names = {key: path.resolve().name for key, path in folders.items() if path.is_dir()}
        return msgspec.structs.asdict(self._tuning) | names

    def _frozen(self, model: Pretrained, width: int, epochs: float) -> Teacher:
        states = self._reader(model).mask_states()
        head = self._head(model, states[:_SAMPLE_STATES].float(), width)
        batches = mask_batches(self._answers, epochs, self._settings.seed)
        run = Run(processes=self._run.processes)
        fit(HeadOnStates(head, states, self._answers), batches, self._settings, run)
        return Teacher(states, head)

    def _head(self, model: Pretrained, states: Tensor, width: int) -> WordHead:
        pieces = piece_vectors(model, list(self._spellings.values()), self._word_states)
        return WordHead(self._words, pieces, states, width)

    def _reader(self, model: Pretrained) -> FrozenReader:
        processes = self._run.processes
        return FrozenReader(model.name, self._passages, self._spellings, self._workspace, processes)

    @cached_property
    def _word_states(self) -> Tensor:
        return self._reader(self._teacher or self._model).word_states()

    @cached_property
    def _words(self) -> Words:
        keys, text = list(self._spellings), self._text
        model = self._teacher or self._model
        pieces = piece_vectors(model, list(self._spellings.values()), self._word_states)
        features = torch.cat([pieces.vectors, self._word_states.float()], dim=1)
        return Words(
            lstm_vectors(text, keys, features),
            torch.from_numpy(log_counts(text, len(keys))),
            torch.arange(len(keys)) >= len(text.lstm_words),
            torch.tensor([self._mask_probs.get(key, 1.0) for key in keys]).log(),
        )

    @cached_property
    def _pieces(self) -> Pieces:
        return piece_table(self._model, self._prompts(_COUNTED_PROMPTS), self._spellings.values())

    def _prompts(self, count: int) -> list[list[int]]:
        writer = self._model.prompt_writer(self._spellings.items())
        return self._model.pieces(
            [prompt_of(p, writer, self._heading) for p in self._passages[:count]]
        )

    def _short_enough(self, model: Pretrained, passages: Sequence[Passage]) -> list[Passage]:
        writer = model.prompt_writer(self._spellings.items())
        prompts = model.pieces([prompt_of(each, writer, FROZEN_HEADING) for each in passages])
        fits = (len(prompt) + _SPARE_PIECES <= model.max_pieces for prompt in prompts)
        return list(compress(passages, fits))
