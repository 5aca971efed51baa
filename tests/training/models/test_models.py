import math

import numpy as np
import pytest
import torch
from scipy import sparse

from blankverse import Completer
from blankverse.model.lstm_encoder import LstmEncoder
from blankverse.model.onnx_network import OnnxNetwork
from blankverse.model.vocabulary import EDGE, FIRST_WORD, PADDING
from blankverse.text.context import Context
from blankverse_training.data.batches import Batches
from blankverse_training.data.catalogue import read_catalogue
from blankverse_training.data.corpus import prepare
from blankverse_training.evaluate.blanks import TestBlank as Blank
from blankverse_training.evaluate.validation import best_words
from blankverse_training.export.text_part import export_text
from blankverse_training.models import cooccurrence, losses
from blankverse_training.models.base import Sample
from blankverse_training.models.paper import DESIGNS, Design, PaperModel
from blankverse_training.models.rhyme_classes import rhyme_classes
from blankverse_training.output import Output
from blankverse_training.settings import Settings
from blankverse_training.train.setup import softmax_setup
from blankverse_training.train.trainer import Run, fit
from blankverse_training.workspace import Workspace

SETTINGS = Settings(block=24, epochs=1)


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    return Workspace(tmp_path_factory.mktemp("work"))


@pytest.fixture(scope="module")
def corpus(catalogue, workspace):
    return prepare(workspace, read_catalogue(catalogue, pytest.fail), [], SETTINGS)


@pytest.fixture(scope="module")
def batches(corpus):
    return [step.batch for step in Batches(corpus, SETTINGS).steps()]


@pytest.fixture(scope="module")
def trained(corpus, workspace):
    """A model, and the completer of its bundle."""
    model = softmax_setup(corpus, [], SETTINGS, workspace).model
    fit(model, Batches(corpus, SETTINGS), SETTINGS, Run())
    export_text(model, corpus, SETTINGS).write(Output(workspace.folder / "bundle"))
    return model.requires_grad_(False), Completer.load(workspace.folder / "bundle")


def whole(batch, audio_words=(4, 0, 4)):
    heard = torch.tensor(audio_words).expand(len(batch.words), -1)
    blocks = torch.ones_like(batch.blocks)
    return batch._replace(words=batch.answers, blocks=blocks, audio_words=heard)


def test_equation_2_against_a_direct_computation(corpus, batches):
    model, batch = PaperModel(corpus, SETTINGS, 5, Design()).eval(), whole(batches[0])
    model.requires_grad_(False).words.weight.normal_()
    negatives = torch.randint(FIRST_WORD, len(corpus.vocabulary), (*batch.answers.shape, 20))

    def log_sigmoid(x):
        return -math.log1p(math.exp(-x))

    line, v, encoder = batch.answers[0].tolist(), model.words.weight, model.encoder
    for t, loss in enumerate(model(Sample(batch, negatives))[: len(line)]):
        z1 = encoder.left(encoder.embedding.weight[[EDGE, *line[:t]]])[0][-1]
        z2 = encoder.right(encoder.embedding.weight[[EDGE, *line[:t:-1]]])[0][-1]
        song = torch.tensor(sum(model.audio_word_vectors()[aw] for aw in (4, 0, 4)) / 3)
        context = torch.cat([z1, z2, song])
        expected = -log_sigmoid(v[line[t]] @ context)
        expected -= sum(log_sigmoid(-v[w] @ context) for w in negatives[0, t])
        assert loss.item() == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("design", DESIGNS.values(), ids=DESIGNS)
def test_each_of_the_papers_models_hears_only_if_it_should(corpus, batches, design):
    model = PaperModel(corpus, SETTINGS, 5, design).eval().requires_grad_(False)
    model.words.weight.normal_()
    one, other = (model.scores(whole(batches[0], [audio_word])) for audio_word in (1, 2))
    assert one.equal(other) == (design.audio is None)


def test_negatives_follow_document_frequency_to_the_three_quarters(corpus):
    torch.manual_seed(0)
    drawn = losses.draw(PaperModel(corpus, SETTINGS, 0, Design()).noise, 500_000).bincount()
    the, razor = corpus.vocabulary.ids(["the", "razor"])
    assert corpus.document_frequency[the] == 24
    expected = (24 / corpus.document_frequency[razor]) ** 0.75
    assert drawn[the] / drawn[razor] == pytest.approx(expected, rel=0.05)
    assert drawn[:FIRST_WORD].sum() == 0


def test_a_blank_never_sees_its_own_word(batches, trained):
    model, _ = trained
    for batch in map(whole, batches[:10]):
        for place in range(batch.words.shape[1]):
            words = batch.words.clone()
            words[:, place] = EDGE
            moved = (model.blocks(batch._replace(words=words)) - model.blocks(batch)).abs()
            assert (moved.view(*words.shape, -1).amax(dim=(0, 2)) > 0).tolist() == [
                other != place for other in range(words.shape[1])
            ]


def test_the_served_network_is_the_trained_one(batches, trained):
    model, completer = trained
    network = OnnxNetwork(completer.bundle)
    for number, batch in enumerate(batches[:16]):
        left, right, song = shown = [number >> bit & 1 for bit in range(3)]
        batch = batch.lines(slice(1))._replace(blocks=torch.tensor([shown]).float())
        line, draft = batch.words[0].tolist(), (song * batch.bag, song * batch.ends)
        for place, expected in enumerate(model.blocks(batch)):
            sides = [EDGE, *line[:place], PADDING], [EDGE, *line[:place:-1]]
            inputs = (left * np.array([sides[0]]), right * np.array([sides[1]]), *draft)
            (served,) = network(*map(np.asarray, inputs))
            np.testing.assert_allclose(served, expected, atol=0.01)
            assert [side.any() for side in np.split(served, 3)[:2]] == [left, right]


def test_an_encoder_turns_text_into_the_inputs_that_training_used(corpus, trained):
    seen, width = [], 3 * SETTINGS.block

    def network(*inputs):
        seen.extend(ids[0].tolist() for ids in inputs)
        return np.zeros((1, width), np.float32)

    text = "by the river\nthe candle\nwe carry zorblat\nby the river\nthey ___ like a candle"
    context = Context(text, text.index("_"), text.index("_") + 3, theme="razor")
    LstmEncoder(trained[1].bundle, network).encode([context])
    left, right, bag, ends = seen
    ids = corpus.vocabulary.ids
    assert (left, right) == ([EDGE, *ids(["they"])], [EDGE, *ids(["candle", "a", "like"])])
    assert bag == ids([*["razor"] * 4, "river", "the", "by", "carry", "we"])
    assert ends == [*ids(["river", "zorblat"]), PADDING, PADDING]


def test_the_scorer_gives_the_models_normalised_probabilities(batches, trained):
    model, completer = trained
    bundle, (line,) = completer.bundle, batches[0].answers[:1].tolist()
    text = " ".join(["___", *(bundle.vocabulary.keys[word - FIRST_WORD] for word in line[1:])])
    (found,) = completer.scorer.log_probs([Context(text, 0, 3)])
    batch = whole(batches[0].lines(slice(1)))._replace(blocks=torch.tensor([[1.0, 1, 0]]))
    vectors = model.word_vectors(torch.from_numpy(bundle.word_ids))
    logits = vectors @ model.queries(batch)[0] + model.bias[bundle.word_ids]
    assert np.exp(found).sum() == pytest.approx(1, abs=1e-5)
    np.testing.assert_allclose(found, logits.log_softmax(dim=0), atol=0.05)


@pytest.mark.parametrize("surprise", [0, 0.5, 1])
def test_a_score_is_the_logit_less_surprise_times_log_frequency(corpus, trained, surprise):
    model, completer = trained
    left, right = (corpus.vocabulary.ids(side) for side in (["the"], ["heart", "my", "in"]))
    parts = ([EDGE, *left], [EDGE, *right], [PADDING], [PADDING] * 4)
    (query,) = model.encoder(*(torch.tensor([part]) for part in parts))
    vectors = model.word_vectors(torch.arange(len(model.bias))) @ model.full_projection().T
    expected = (vectors @ query + model.bias).numpy() - surprise * np.log(corpus.word_counts + 10)
    found = completer.complete("the ___ in my heart", surprise=surprise).blanks[0].suggestions
    found = [s for s in found if s.word not in ("the", "in", "my", "heart")]  # Those come lower.
    errors = [s.score - expected[corpus.vocabulary.ids([s.word])[0]] for s in found]
    assert np.ptp(errors) < 0.1


def test_validation_ranks_as_the_completer_does(corpus, trained):
    model, completer = trained
    line = "they ___ by the river"
    (best,) = best_words(model, corpus.vocabulary, [Blank("typicality", line, "")], {})
    served = completer.complete(line).blanks[0].words
    lists = [corpus.vocabulary.keys[word - FIRST_WORD] for word in best], served
    ours, theirs = ([word for word in found if word not in line.split()] for found in lists)
    assert ours[:2] == theirs[:2]


def test_initial_vectors_come_from_positive_pointwise_mutual_information():
    counts = np.array([[16.0, 1], [0, 15], [0, 0]])
    contexts = np.array([0.5, 0.5])  # Both columns sum to 16.
    with np.errstate(divide="ignore", invalid="ignore"):
        information = np.log(counts / counts.sum(axis=1, keepdims=True) / contexts)
    expected = np.nan_to_num(information).clip(min=0) * counts / (counts + 1)
    found = cooccurrence._ppmi(sparse.csr_array(counts)).toarray()
    np.testing.assert_allclose(found, expected, atol=1e-6)


def test_words_share_the_classes_of_their_rhymes_and_new_words_join_them():
    keys = ["night", "light", "time", "line", "me", "eternity", "orange"]
    table = rhyme_classes(keys)
    night, light, time, line, me, eternity, orange = (set(row) - {0} for row in table[FIRST_WORD:])
    assert len(night & light) > len(time & line) > len(time & night) > len(time & me) == 0
    assert (len(me & eternity), orange) == (1, set())
    grown = rhyme_classes([*keys, "twilight", "zight"], table)
    assert (grown[: len(table)] == table).all()
    assert set(grown[-1]) == night
