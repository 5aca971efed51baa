"""The offline jobs, from catalogues to a bundle."""

import hashlib
import shutil
import tempfile
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import msgspec
import safetensors.numpy
import torch

from blankverse import manifest, parts
from blankverse.arrays import Floats, Ids, Int8Table
from blankverse.audio_words import AudioModel, Codebook
from blankverse.bundle import Bundle, checksum
from blankverse.errors import TrainingError
from blankverse.feature_cache import FeatureCache
from blankverse.manifest import FORMAT_VERSION, AudioSettings, Manifest, Softmax, Source
from blankverse_training import export, recordings
from blankverse_training.audio_map import fit_audio_map
from blankverse_training.batches import Batches
from blankverse_training.bundle_writer import check_destination, write_bundle
from blankverse_training.catalogue import Skip, Song, in_split, read_catalogue
from blankverse_training.checkpoint import Checkpoint
from blankverse_training.cooccurrence import starting_vectors
from blankverse_training.corpus import Corpus, build_corpus
from blankverse_training.models import PaperModel, SoftmaxModel
from blankverse_training.settings import Settings
from blankverse_training.song_map import MIN_SONGS
from blankverse_training.trainer import fit


def train(
    catalogues: Sequence[Path],
    out: Path,
    settings: Settings,
    skip: Skip,
    *,
    background: Sequence[Path] = (),
    typical: Collection[str] | None = None,
) -> Bundle:
    """Work in progress is kept beside `out`, and the same call goes on from there."""
    check_destination(out)
    work = out.resolve().with_name(f"{out.resolve().name}.checkpoint")
    work.mkdir(parents=True, exist_ok=True)
    songs, sources = _training_songs(catalogues, "catalogue", skip)
    more_songs, more_sources = _training_songs(background, "background", skip)
    corpus = build_corpus(songs, more_songs, settings)
    paper = settings.objective == "paper"
    cache = FeatureCache(work / "features", max_bytes=None)
    heard = recordings.hear(songs, cache, skip, ignore_level=not paper)

    if paper:
        codebook = recordings.fit_codebook(heard, settings) if heard else None
        paper_model = _train_paper(corpus, heard, codebook, settings, work)
        files, ranking = export.text_part(paper_model, corpus, typical)
    else:
        files, ranking = export.text_part(_train_softmax(corpus, settings, work), corpus, typical)
    description = Manifest(
        format_version=FORMAT_VERSION,
        block=settings.block,
        ranking=ranking,
        audio=None,
        hyperparameters=msgspec.to_builtins(settings),
        sources=sources + more_sources,
        files={},
    )
    if paper and codebook:
        vectors = paper_model.audio_word_vectors().detach().numpy()
        description, files = _with_audio(description, files, codebook, vectors, len(heard), None)
    elif len(heard) >= MIN_SONGS:
        write_bundle(work / "text", description, files)
        description, files = _with_audio_map(Bundle(work / "text"), songs, heard, settings)
    elif heard:
        skip(f"The audio is left out: {len(heard)} songs have it, and {MIN_SONGS} are needed.")
    write_bundle(out, description, files)
    shutil.rmtree(work)
    return Bundle(out)


def refit(bundle: Bundle, catalogues: Sequence[Path], out: Path, skip: Skip) -> Bundle:
    """A copy of the bundle at `out`, with a new audio part fitted to these songs."""
    check_destination(out)
    if not isinstance(bundle.manifest.ranking, Softmax):
        raise TrainingError("The paper's model learns audio and text together. Train it again.")
    songs, sources = _training_songs(catalogues, "audio", skip)
    with tempfile.TemporaryDirectory() as folder:
        cache = FeatureCache(Path(folder), max_bytes=None)
        heard = recordings.hear(songs, cache, skip, ignore_level=True)
    if len(heard) < MIN_SONGS:
        raise TrainingError(f"{len(heard)} songs have usable audio. Give at least {MIN_SONGS}.")
    settings = msgspec.convert(bundle.manifest.hyperparameters, Settings)
    description, files = _with_audio_map(bundle, songs, heard, settings)
    kept = [source for source in description.sources if source.role != "audio"]
    write_bundle(out, msgspec.structs.replace(description, sources=kept + sources), files)
    return Bundle(out)


def _training_songs(
    paths: Sequence[Path], role: str, skip: Skip
) -> tuple[list[Song], list[Source]]:
    songs, sources = [], []
    for path in paths:
        found = in_split(read_catalogue(path, skip), "train")
        if not found:
            raise TrainingError(f"{path} has no songs in the train split. Check its splits.")
        songs += found
        sources.append(Source(path.resolve().name, role, len(found)))
    return songs, sources


def _train_softmax(corpus: Corpus, settings: Settings, work: Path) -> SoftmaxModel:
    torch.manual_seed(settings.seed)
    model = SoftmaxModel(corpus, settings)
    checkpoint = _checkpoint(work, settings, corpus, {})
    if not checkpoint.path.exists():
        model.start_from(torch.from_numpy(starting_vectors(corpus, settings.block, settings.seed)))
    fit(model, Batches(corpus, {}, settings), settings, checkpoint)
    return model


def _train_paper(
    corpus: Corpus,
    heard: Mapping[int, Floats],
    codebook: Codebook | None,
    settings: Settings,
    work: Path,
) -> PaperModel:
    audio_words = {song: codebook.audio_words(heard[song]) for song in heard if codebook}
    torch.manual_seed(settings.seed)
    model = PaperModel(corpus, settings, len(codebook.centroids) if codebook else 0)
    checkpoint = _checkpoint(work, settings, corpus, audio_words)
    fit(model, Batches(corpus, audio_words, settings), settings, checkpoint)
    return model


def _checkpoint(
    work: Path, settings: Settings, corpus: Corpus, audio_words: Mapping[int, Ids]
) -> Checkpoint:
    run = {**msgspec.to_builtins(settings), "songs": corpus.digest()}
    if audio_words:
        run["audio"] = hashlib.sha256(b"".join(map(bytes, audio_words.values()))).hexdigest()
    return Checkpoint(work / "state.pt", run)


def _with_audio_map(
    text: Bundle, songs: Sequence[Song], heard: Mapping[int, Floats], settings: Settings
) -> tuple[Manifest, export.Files]:
    codebook = recordings.fit_codebook(heard, settings)
    vectors, auc, _ = fit_audio_map(text, [songs[n] for n in heard], list(heard.values()), codebook)
    files = {name: text.read(name) for name in text.file_names}
    return _with_audio(text.manifest, files, codebook, vectors, len(heard), round(auc, 3))


def _with_audio(
    description: Manifest,
    files: export.Files,
    codebook: Codebook,
    vectors: Floats,
    songs: int,
    auc: float | None,
) -> tuple[Manifest, export.Files]:
    ignore_level = isinstance(description.ranking, Softmax)
    audio = AudioModel(
        recordings.mel_filters(), codebook, Int8Table.quantize(vectors), ignore_level
    )
    settings = AudioSettings(ignore_level, checksum(files[manifest.TEXT]), songs, auc)
    part = {manifest.AUDIO: safetensors.numpy.save(dict(parts.audio_arrays(audio)))}
    return msgspec.structs.replace(description, audio=settings), files | part
