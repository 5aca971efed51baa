import json
import shutil

import pytest

from blankverse import Completer
from blankverse.errors import BundleError
from blankverse.model.bundle import Bundle, checksum

FILES = [
    "manifest.json",
    "vocabulary.json",
    "text.safetensors",
    "audio.safetensors",
]


@pytest.fixture
def folder(tiny_bundles, tmp_path):
    return shutil.copytree(tiny_bundles["softmax"].path, tmp_path / "bundle")


def edit_manifest(folder, change):
    manifest = json.loads((folder / "manifest.json").read_text())
    change(manifest)
    (folder / "manifest.json").write_text(json.dumps(manifest))


def replace_file(folder, name, content):
    (folder / name).write_bytes(content)
    edit_manifest(folder, lambda manifest: manifest["files"].update({name: checksum(content)}))


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("damage", ["missing", "truncated"])
def test_a_damaged_file_is_named(folder, name, damage):
    content = (folder / name).read_bytes()
    (folder / name).unlink()
    if damage == "truncated":
        (folder / name).write_bytes(content[:-9])
    with pytest.raises(BundleError, match=name):
        Completer.load(folder)


@pytest.mark.parametrize("name", FILES[1:])
def test_nonsense_with_a_true_checksum_is_named(folder, name, clips):
    replace_file(folder, name, b"nonsense")
    with pytest.raises(BundleError, match=name):
        Completer.load(folder).listen(clips["calm"])


def test_a_newer_format_asks_for_an_upgrade(folder):
    (folder / "manifest.json").write_text('{"format_version": 99}')
    with pytest.raises(BundleError, match=r"format 99.*Upgrade"):
        Bundle(folder)


def test_audio_fitted_to_another_text_part_is_refused(folder, clips):
    edit_manifest(folder, lambda manifest: manifest["audio"].update(fitted_to="another"))
    with pytest.raises(BundleError, match="refit"):
        Completer.load(folder).listen(clips["calm"])


def test_the_fingerprint_follows_the_content_not_the_place(folder, tiny_bundles):
    assert Bundle(folder).fingerprint == tiny_bundles["softmax"].fingerprint
    assert Bundle(folder).fingerprint != tiny_bundles["paper"].fingerprint


def test_the_shipped_bundle_has_the_papers_shape_and_the_designs_size(shipped):
    bundle = shipped.bundle
    assert (bundle.lstm_words.vectors.rows(slice(1)) @ bundle.projection.T).shape == (1, 900)
    assert bundle.audio.vectors.shape == (50, 236)
    assert bundle.words.vectors.codes.shape[1] == 900
    sizes = [path.stat().st_size for path in bundle.path.iterdir()]
    assert (sum(sizes) <= 110e6, max(sizes) <= 50e6) == (True, True)
