"""The formulas and the data of a transformer's training, each against its definition."""

import random
from collections import Counter

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch import nn

from blankverse.model.prompt import MASK, PromptWriter
from blankverse_training.data.catalogue import Song
from blankverse_training.data.corpus import prepare
from blankverse_training.settings import Settings
from blankverse_training.train.trainer import Run, fit
from blankverse_training.transformer.batches import NO_WORD, Epochs, mask_batches, windows
from blankverse_training.transformer.head import WordHead, Words
from blankverse_training.transformer.int8 import quantize
from blankverse_training.transformer.mixture import Mixture, _most_likely
from blankverse_training.transformer.models import HeadOnStates, distillation_loss
from blankverse_training.transformer.passages import Passage, cut_passages, mask_probs
from blankverse_training.transformer.wider_vocabulary import wider_vocabulary
from blankverse_training.transformer.word_vectors import PieceVectors, ridge
from blankverse_training.workspace import Workspace


def cut(tmp_path, songs, background=()):
    workspace = Workspace(tmp_path)
    corpus = prepare(workspace, songs, background, Settings(background_share=1))
    return corpus, cut_passages(workspace, corpus, [songs, background], 10**6, seed=0)


def test_words_are_masked_as_often_as_the_correction_assumes(tmp_path):
    songs = [Song("\n".join(f"the w{s}q{n}, oh" for n in range(20))) for s in range(200)]
    corpus, passages = cut(tmp_path, songs)
    masked = Counter(key for passage in passages.sampled for key in passage.answers)
    rare = masked.total() - masked["the"] - masked["oh"]
    assert mask_probs(corpus)["oh"] == pytest.approx((100 / 4000) ** 0.5)
    assert masked["oh"] / rare == pytest.approx(mask_probs(corpus)["oh"], rel=0.15)
    for passage in passages.sampled:
        assert " ".join(passage.lines).count(MASK) == len(passage.answers)
        assert not {*passage.theme} & {*passage.answers, *" ".join(passage.lines).split()}


@settings(max_examples=50)
@given(
    st.lists(st.lists(st.lists(st.booleans(), min_size=1, max_size=6), min_size=1, max_size=8)),
    st.integers(),
)
def test_a_window_knows_the_number_of_each_of_its_masks(shapes, seed):
    numbers = iter(range(10**6))
    # Each mask follows a word that spells its number.
    lines = [
        [" ".join(f"w{next(numbers)} _" if masked else "la" for masked in line) for line in shape]
        for shape in shapes
    ]
    passages = [Passage(own, [], ["rain"], False) for own in lines]
    found = list(windows(passages, PromptWriter([], "<mask>"), random.Random(seed)))
    for text, masks in found:
        assert masks == [int(part.split()[-1][1:]) for part in text.split("<mask>")[:-1]] != []
    used = [mask for _, masks in found for mask in masks]
    assert len(set(used)) == len(used)


def test_a_partial_epoch_ends_the_schedule():
    steps = list(Epochs(lambda epoch: [f"{epoch}{x}" for x in "abcd"], 1.5, 1).steps(done=3))
    assert [(s.number, s.progress, s.ends_epoch, s.batch) for s in steps] == [
        (3, 0.5, True, "0d"),
        (4, pytest.approx(4 / 6), False, "1a"),
        (5, pytest.approx(5 / 6), True, "1b"),
    ]


def head_of(count, log_mask_probs, width=6):
    torch.manual_seed(0)
    words = Words(
        torch.randn(count, 4), torch.zeros(count), torch.zeros(count, dtype=bool), log_mask_probs
    )
    pieces = PieceVectors(torch.randn(count, 8), torch.randn(count), torch.ones(count))
    return WordHead(words, pieces, 3 * torch.randn(50, 8) + 1, width), words, pieces


def test_a_head_starts_as_the_pretrained_output_layer():
    head, _, pieces = head_of(30, torch.zeros(30), width=8)
    states = torch.randn(5, 8)
    expected = (states @ pieces.vectors.T + pieces.first_biases).log_softmax(dim=1)
    torch.testing.assert_close(head(states).log_softmax(dim=1), expected, atol=1e-4, rtol=0)


def test_the_exported_layer_gives_the_heads_probabilities():
    head, words, _ = head_of(30, -torch.rand(30))
    for weights in head.parameters():
        weights.data += 0.3 * torch.randn_like(weights)
    states, (weights, bias) = torch.randn(5, 8), head.query_layer()
    logits = (states @ weights + bias) @ torch.cat(
        [words.lstm_vectors, head.own], 1
    ).T + head.word_biases()
    expected = (head(states) - words.log_mask_probs).log_softmax(dim=1)
    torch.testing.assert_close(logits.log_softmax(dim=1), expected, atol=1e-4, rtol=0)


def test_a_head_learns_true_frequencies_from_subsampled_masks():
    true, masked = torch.tensor([0.7, 0.2, 0.1]), torch.tensor([0.1, 0.5, 1.0])
    head, *_ = head_of(3, masked.log())
    answers = torch.multinomial(true * masked, 4000, replacement=True)
    states = head.state_mean.expand(4000, -1)
    fit(
        HeadOnStates(head, states, answers),
        mask_batches(answers, 12, 0),
        Settings(learning_rate=1),
        Run(),
    )
    learned = (head(states[:1]) - masked.log()).softmax(dim=1)[0]
    torch.testing.assert_close(learned, true, atol=0.03, rtol=0)


def test_the_loss_mixes_the_teachers_prediction_with_the_answer():
    probs, taught = np.array([0.5, 0.3, 0.2]), np.array([0.1, 0.1, 0.8])
    logits, answers = torch.tensor(np.log([probs, probs])) + 7, torch.tensor([1, NO_WORD])
    soft, hard = -taught @ np.log(probs), -np.log(0.3)
    assert distillation_loss(logits, answers, None).tolist() == pytest.approx([hard, 0])
    mixed = distillation_loss(logits, answers, torch.tensor(np.stack([taught, taught])).float())
    assert mixed.tolist() == pytest.approx([0.75 * soft + 0.25 * hard, 0.75 * soft], rel=1e-5)


def test_the_mixture_recovers_the_weights_that_drew_the_answers():
    torch.manual_seed(0)
    true, parts = Mixture(1.2, 0.1, 0.6, 0.0, 0.5, -0.4, 0.3), list(torch.randn(7, 5000, 20))
    answers = sum(w * part for w, part in zip(true, parts, strict=True)).softmax(1).multinomial(1)
    assert _most_likely(parts, torch.zeros(5000, 20), answers[:, 0]) == pytest.approx(
        true, abs=0.06
    )


def test_int8_survives_a_huge_input_coordinate_and_rows_do_not_meet():
    torch.manual_seed(0)
    model, inputs = nn.Sequential(nn.Linear(64, 16)), torch.randn(200, 64)
    inputs[:, 0] *= 300
    model[0].weight.data[:, 0] /= 300
    expected = model(inputs).detach()
    quantize(model, lambda: model(inputs))
    assert (model(inputs) - expected).norm() < 0.03 * expected.norm()
    assert torch.equal(model(inputs[:3]), model(inputs)[:3])


def test_ridge_recovers_a_linear_map_up_to_its_shrinkage():
    torch.manual_seed(0)
    inputs, weights = 5 * torch.randn(4000, 6) + 2, torch.randn(6, 3)
    predicted = ridge(inputs, inputs @ weights + 9, inputs[:50])
    assert (
        torch.cosine_similarity(
            predicted - (2 * weights.sum(0) + 9), (inputs[:50] - 2) @ weights
        ).min()
        > 0.99
    )


def test_the_wider_vocabulary_has_real_words_and_names_and_no_junk(tiny_bundles, tmp_path):
    line = "we told my John of the sulfuric dept in old Kyoto, with wetbacks and a china typpo"
    songs = [Song(f"{line} {number}\n" + "the ghost is in the house\n") for number in range(12)]
    corpus, passages = cut(tmp_path, songs, [Song("he ghosts a frontispiece")])
    text = tiny_bundles["softmax"]
    words = wider_vocabulary(text, corpus, passages, {"generator", "Hezbollah", "prev"})
    assert list(words)[: len(text.lstm_words)] == text.lstm_words.keys
    assert {"John", "Kyoto", "china", "sulfuric", "ghosts", "generator", "TikTok"} <= {
        *words.values()
    }
    assert not {"dept", "wetbacks", "typpo", "frontispiece", "hezbollah", "prev"} & {*words}
