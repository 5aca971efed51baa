"""A bundle with a transformer, as a writer uses it."""

import json
import shutil
import subprocess
import sys

import msgspec
import numpy as np
import pytest
import safetensors.numpy

from blankverse import Completer, Request
from blankverse.errors import BundleError
from blankverse.model import onnx_graph
from blankverse.model.bundle import Bundle
from blankverse.model.manifest import TRANSFORMER_PART
from blankverse.text.context import Context
from tests import planted
from tests.model.test_bundle import edit_manifest, replace_file
from tests.tiny_transformers import UNSUNG

LINE = "the ___ in my heart"


def suggestions(completer, line=LINE, **options):
    return completer.complete(line, **options).blanks[0].suggestions


@pytest.mark.parametrize("side", ["before", "after"])
@pytest.mark.parametrize("mood", planted.WORDS)
def test_the_lines_on_either_side_set_the_mood(with_transformer, side, mood):
    first, second, *others = planted.WORDS[mood]
    verse = {side: f"{first} {second} {second} {first} {second}"}
    given = {each.word: each.verse for each in suggestions(with_transformer, n=40, **verse)}
    (opposite,) = (words for name, words in planted.WORDS.items() if name != mood)
    assert min(given[word] for word in others) > max(given[word] for word in opposite)


def test_an_unfinished_line_and_several_blanks_get_their_own_words(with_transformer):
    assert suggestions(with_transformer, "we carry the candle to the")[0].word in planted.PLACES
    verb, place = with_transformer.complete("they ___ by the ___").blanks
    assert (verb.words[0] in planted.VERBS, place.words[0] in planted.PLACES) == (True, True)


def test_fast_gives_what_the_bundle_gave_without_a_transformer(with_transformer, tiny_bundles):
    plain = Completer.load(tiny_bundles["softmax"].path)
    options = {"before": "a candle under the river", "after": "they listen by the window"}
    fast = suggestions(with_transformer, fast=True, **options)
    assert fast == suggestions(plain, **options) == suggestions(plain, fast=True, **options)
    assert {each.verse for each in fast} == {0}


def test_words_that_no_song_holds_are_offered_with_their_capitals(with_transformer):
    for word in [*UNSUNG, "Nashville", "ghosted"]:
        found = with_transformer.complete(f"the ___ {word.upper()}", starts_with=word)
        assert (found.blanks[0].words[0], found.unknown) == (word, [])


def test_case_apostrophes_and_end_punctuation_make_no_difference(with_transformer):
    plain = suggestions(with_transformer, "don't, the ___ in my heart", before="you're a hammer")
    typed = suggestions(
        with_transformer, "“DON’T, The ___ in MY heart!”", before="You`re a Hammer..."
    )
    assert (
        typed
        == plain
        != suggestions(with_transformer, "don't the ___ in my heart", before="you're a hammer")
    )


def test_a_reply_does_not_depend_on_its_batch(with_transformer):
    lines = [LINE, "___", "you tremble like a", "they ___ by the ___ " + "oh " * 300]
    requests = [Request(line, fast=fast) for line in lines for fast in (False, True)]
    for request, reply in zip(requests, with_transformer.complete_many(requests), strict=True):
        for blank, alone in zip(reply.blanks, with_transformer.answer(request).blanks, strict=True):
            assert blank.words == alone.words
            assert [each.verse for each in blank.suggestions] == [
                each.verse for each in alone.suggestions
            ]


def test_runs_side_by_side_keep_their_order_and_raise_any_error():
    nodes = [onnx_graph.Node("Gather", ["table", "row"], ["value"])]
    graph = onnx_graph.BoundedGraph(nodes, {"row": np.int64}, {"table": 3 * np.arange(50)}, 3)

    def values(rows):
        return [each.item() for each in graph.run_many(rows, lambda n: {"row": np.array([n])})]

    assert values(range(50)) == list(range(0, 150, 3))
    for rows in ([0, 99], [99, 0], [*range(50), *range(99, 130)]):
        with pytest.raises(onnx_graph.GraphError):
            values(rows)


def test_a_score_is_its_terms_and_a_constant_of_the_word(with_transformer, clips):
    rests = []
    for options in ({}, {"audio": clips["harsh"], "theme": "river", "after": "a hammer"}):
        found = suggestions(with_transformer, n=1000, starts_with="h", **options)
        assert all((found[0].verse, found[0].left, found[0].right))
        parts = {s.word: s.score - s.verse - s.left - s.right - s.music - s.theme for s in found}
        rests.append([parts[word] for word in ("hammer", "harbor", "heart", "Houston")])
    assert np.ptp(np.subtract(*rests)) < 0.01


def test_audio_surprise_filters_and_pages_work(with_transformer, clips):
    for mood, words in planted.WORDS.items():
        assert suggestions(with_transformer, audio=clips[mood], music_strength=3)[0].word in words
    plain, strange = (suggestions(with_transformer, surprise=s, n=40) for s in (0, 1))
    assert np.mean([s.rarity for s in strange]) > np.mean([s.rarity for s in plain])
    assert suggestions(with_transformer, rhyme="wonder")[0].word == "thunder"
    pages = [s for at in (0, 15, 30) for s in suggestions(with_transformer, n=15, offset=at)]
    assert pages == suggestions(with_transformer, n=45)


def test_its_files_can_be_left_unread_until_they_are_needed(with_transformer, tmp_path):
    folder = shutil.copytree(with_transformer.bundle.path, tmp_path / "bundle")
    early, late, later = (
        Completer.of(Bundle(folder, preload_transformer=flag)) for flag in (True, False, False)
    )
    assert late.complete("they ___") == with_transformer.complete("they ___")
    (folder / "transformer.safetensors").write_bytes(b"")
    assert early.complete("they ___") == with_transformer.complete("they ___")
    assert later.complete("they ___", fast=True).blanks[0].words
    with pytest.raises(BundleError, match="checksum"):
        later.complete("they ___")


def test_the_scorer_gives_probabilities_over_all_words(with_transformer):
    (log_probs,) = with_transformer.scorer.log_probs([Context("they ___ by the river", 5, 8)])
    words = with_transformer.bundle.words
    assert np.exp(log_probs).sum() == pytest.approx(1, abs=1e-4)
    assert np.exp(log_probs[[words.row(verb) for verb in planted.VERBS]]).sum() > 0.8


def test_it_runs_without_torch_and_fast_never_loads_it(with_transformer):
    script = f"""if True:
        import sys
        from blankverse import Completer
        completer = Completer.load({str(with_transformer.bundle.path)!r})
        completer.complete("the ___", fast=True)
        assert "tokenizers" not in sys.modules
        completer.complete("the ___")
        assert not {{"torch", "transformers", "onnx", "huggingface_hub"}} & set(sys.modules)"""
    subprocess.run([sys.executable, "-c", script], check=True)


class TestFromAStranger:
    @pytest.fixture
    def folder(self, with_transformer, tmp_path):
        return shutil.copytree(with_transformer.bundle.path, tmp_path / "bundle")

    def refused(self, folder, name):
        with pytest.raises(BundleError, match=name):
            Completer.load(folder).complete(LINE)

    @pytest.mark.parametrize("name", TRANSFORMER_PART)
    @pytest.mark.parametrize("content", [b"nonsense", b"{}"])
    def test_a_damaged_file_is_named(self, folder, name, content):
        replace_file(folder, name, content)
        self.refused(folder, name)

    def test_a_part_fitted_to_other_lstms_is_refused(self, folder):
        edit_manifest(folder, lambda manifest: manifest["transformer"].update(fitted_to="other"))
        self.refused(folder, "another text part")

    @pytest.mark.parametrize(
        ("name", "array"),
        [
            ("words.safetensors", key)
            for key in ("weights", "own", "own.nibbles", "added.steps", "tail")
        ]
        + [("pieces.safetensors", key) for key in ("vectors.scales", "mean", "rows")],
    )
    def test_arrays_must_fit_each_other(self, folder, name, array):
        arrays = safetensors.numpy.load_file(folder / name)
        arrays[array] = np.concatenate(
            [arrays[array][:1], np.ones((2, *arrays[array].shape[1:]), arrays[array].dtype)]
        )
        replace_file(folder, name, safetensors.numpy.save(arrays))
        self.refused(folder, "is damaged")

    def replace_graph(self, folder, nodes, **weights):
        """The sum of the last node's output is given the shape of a state."""
        nodes += [("ReduceSum", nodes[-1][2], ["sum"]), ("Expand", ["sum", "width"], ["state"])]
        weights["width"] = [32]
        replace_file(
            folder, "transformer.json", msgspec.json.encode([onnx_graph.Node(*n) for n in nodes])
        )
        arrays = {name: np.array(value) for name, value in weights.items()}
        replace_file(folder, "transformer.safetensors", safetensors.numpy.save(arrays))

    def test_a_graph_cannot_take_much_memory(self, folder):
        nodes = [("Expand", ["one", "size"], ["huge"])]
        self.replace_graph(folder, nodes, one=np.float32([1]), size=[10**8])
        self.refused(folder, "limit of memory")

    def test_a_graph_cannot_run_for_long(self, folder, monkeypatch):
        monkeypatch.setattr(onnx_graph, "_MAX_SECONDS", 0.05)
        products = [("MatMul", [f"m{n}", "m0"], [f"m{n + 1}"]) for n in range(3000)]
        nodes = [("Expand", ["zero", "size"], ["m0"]), *products]
        self.replace_graph(folder, nodes, zero=np.float32([0]), size=[1000, 1000])
        self.refused(folder, "memory or time")

    def test_a_tokenizer_cannot_blow_a_text_up(self, folder):
        tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
        doubling = {"type": "Replace", "pattern": {"String": "e"}, "content": "ee"}
        tokenizer["normalizer"] = {"type": "Sequence", "normalizers": [doubling] * 5}
        replace_file(folder, "tokenizer.json", json.dumps(tokenizer).encode())
        self.refused(folder, "tokenizer.json")
