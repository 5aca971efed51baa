import math

import msgspec
import numpy as np
import pytest
import torch

from blankverse import Completer
from blankverse.encoder import Context, OnnxEncoder
from blankverse.manifest import FORMAT_VERSION, Manifest
from blankverse.vocabulary import EDGE, FIRST_WORD, PADDING
from blankverse_training import export, objectives
from blankverse_training.batches import Batches
from blankverse_training.bundle_writer import write_bundle
from blankverse_training.catalogue import read_catalogue
from blankverse_training.checkpoint import Checkpoint
from blankverse_training.corpus import build_corpus
from blankverse_training.models import PaperModel, SoftmaxModel
from blankverse_training.settings import Settings
from blankverse_training.trainer import fit

SETTINGS = Settings(block=24, epochs=1)


@pytest.fixture(scope="module")
def corpus(catalogue):
    return build_corpus(read_catalogue(catalogue, pytest.fail), [], SETTINGS)


@pytest.fixture(scope="module")
def trained(corpus, tmp_path_factory):
    """A model, and the completer of its bundle."""
    folder = tmp_path_factory.mktemp("trained")
    torch.manual_seed(0)
    model = SoftmaxModel(corpus, SETTINGS)
    fit(model, Batches(corpus, {}, SETTINGS), SETTINGS, Checkpoint(folder / "state.pt", {}))
    files, ranking = export.text_part(model, corpus, None)
    description = Manifest(FORMAT_VERSION, SETTINGS.block, ranking, None, {}, [], {})
    write_bundle(folder / "bundle", description, files)
    return model.requires_grad_(False), Completer.load(folder / "bundle")


def all_batches(corpus, audio_words=None):
    batches = Batches(corpus, audio_words or {}, SETTINGS)
    return [batches.batch(lines, step) for step, lines in enumerate(batches.plan(0))]


def test_equation_2_against_a_direct_computation(corpus, monkeypatch):
    model = PaperModel(corpus, msgspec.structs.replace(SETTINGS, objective="paper"), 5).eval()
    model.requires_grad_(False).words.weight.normal_()
    audio_words = [4, 0, 4]
    batch = all_batches(corpus, dict.fromkeys(range(24), np.array(audio_words)))[0]
    batch = batch._replace(words=batch.answers, blocks=torch.ones_like(batch.blocks))
    negatives = torch.randint(FIRST_WORD, len(corpus.vocabulary), (batch.answers.numel(), 20))
    monkeypatch.setattr(torch, "multinomial", lambda *_, **__: negatives.flatten())

    def log_sigmoid(x):
        return -math.log1p(math.exp(-x))

    line, v, encoder = batch.answers[0].tolist(), model.words.weight, model.encoder
    for t, loss in enumerate(model(batch)[: len(line)]):
        z1 = encoder.left(encoder.embedding.weight[[EDGE, *line[:t]]])[0][-1]
        z2 = encoder.right(encoder.embedding.weight[[EDGE, *line[:t:-1]]])[0][-1]
        song = sum(model.audio_word_vectors()[aw] for aw in audio_words) / len(audio_words)
        context = torch.cat([z1, z2, song])
        expected = -log_sigmoid(v[line[t]] @ context)
        expected -= sum(log_sigmoid(-v[w] @ context) for w in negatives[t])
        assert loss.item() == pytest.approx(expected, rel=1e-4)


def test_negatives_follow_document_frequency_to_the_three_quarters(corpus):
    noise = PaperModel(corpus, SETTINGS, 0).noise
    the, razor = corpus.vocabulary.ids(["the", "razor"])
    assert corpus.document_frequency[the] == 24
    assert noise[the] / noise[razor] == pytest.approx(
        (24 / corpus.document_frequency[razor]) ** 0.75
    )
    assert noise[:FIRST_WORD].sum() == 0


def test_sampled_softmax_estimates_the_full_one():
    torch.manual_seed(0)
    frequency = 1 / torch.arange(1.0, 5001)
    queries, vectors, bias = torch.randn(500, 8), 0.3 * torch.randn(5000, 8), frequency.log()
    answers = torch.multinomial(frequency, 500, replacement=True)
    queries.requires_grad_()
    full = torch.nn.functional.cross_entropy(queries @ vectors.T + bias, answers)
    sampled = objectives.sampled_softmax(queries, answers, vectors, bias, frequency).mean()
    gradients = [torch.autograd.grad(loss, queries)[0].flatten() for loss in (full, sampled)]
    assert torch.cosine_similarity(*gradients, dim=0) > 0.99


def test_a_blank_never_sees_its_own_word(corpus, trained):
    model, _ = trained
    for batch in all_batches(corpus)[:10]:
        batch = batch._replace(blocks=torch.ones_like(batch.blocks))
        for bag, line in zip(batch.bag.tolist(), batch.answers.tolist(), strict=True):
            assert not set(bag) & set(line)
        for place in range(batch.words.shape[1]):
            words = batch.words.clone()
            words[:, place] = EDGE
            moved = (model.queries(batch._replace(words=words)) - model.queries(batch)).abs()
            assert (moved.amax(dim=(0, 2)) > 0).tolist() == [
                other != place for other in range(words.shape[1])
            ]


def test_the_served_encoder_is_the_trained_one(corpus, trained):
    model, completer = trained
    contexts, expected = [], []
    for batch in all_batches(corpus)[:12]:
        line, bag = batch.words[0].tolist(), [w for w in batch.bag[0].tolist() if w != PADDING]
        for place, query in enumerate(model.queries(batch)[0]):
            parts = ([EDGE, *line[:place]], [EDGE, *line[:place:-1]], bag)
            contexts.append(
                Context(*(p * int(on) for p, on in zip(parts, batch.blocks[0], strict=True)))
            )
            expected.append(query.numpy())
    served = OnnxEncoder(completer.bundle).encode(contexts)
    np.testing.assert_allclose(served, expected, atol=0.01)


@pytest.mark.parametrize("surprise", [0, 0.5, 1])
def test_a_score_is_the_logit_less_surprise_times_log_frequency(corpus, trained, surprise):
    model, completer = trained
    line = torch.tensor([corpus.vocabulary.ids(["the", None, "in", "my", "heart"])])
    left, right = model.encoder.sides(line)
    query = torch.cat([left[0, 1], right[0, 1], torch.zeros(SETTINGS.song_block)])
    logits = (model.word_vectors() @ query + model.bias).numpy()
    expected = logits - surprise * np.log(corpus.word_counts + 10)
    found = completer.complete("the ___ in my heart", surprise=surprise).blanks[0].suggestions
    found = [s for s in found if s.word not in ("the", "in", "my", "heart")]  # Those come lower.
    errors = [s.score - expected[corpus.vocabulary.ids([s.word])[0]] for s in found]
    assert np.ptp(errors) < 0.1
