"""The offline jobs, from catalogues to a bundle."""

import shutil
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout

from blankverse.atomic import write_atomically
from blankverse.audio.codebook import AudioWordModel
from blankverse.audio.songs import shipped_tag_model
from blankverse.errors import TrainingError
from blankverse.model.bundle import Bundle
from blankverse.model.manifest import MANIFEST, Softmax, Source
from blankverse.model.quantization import Int8Table
from blankverse_training.audio.audio_map import fit_to_catalogue
from blankverse_training.audio.featurizers import Featurizer, on_every_core
from blankverse_training.audio.song_map import MIN_SONGS
from blankverse_training.audio.steps import AudioSteps, songs_with_audio
from blankverse_training.data.batches import Batches
from blankverse_training.data.catalogue import Skip, Song, ignore_skip, read_catalogue
from blankverse_training.data.corpus import Corpus, prepare
from blankverse_training.data.shards import cut_shards
from blankverse_training.evaluate.blanks import sample
from blankverse_training.export.bundle_writer import BundleWriter, check_destination
from blankverse_training.export.text_part import export_text
from blankverse_training.export.transfer import transfer_parts
from blankverse_training.models.adaptation import all_counts
from blankverse_training.models.paper import PaperModel
from blankverse_training.output import Output
from blankverse_training.settings import FineTuning, Settings
from blankverse_training.train.checkpoint import Checkpoint
from blankverse_training.train.distributed import ProcessGroup
from blankverse_training.train.setup import paper_setup, softmax_setup
from blankverse_training.train.trainer import Run, fit
from blankverse_training.workspace import Workspace

_STATE, _TRANSFORMER_STATE = "state.pt", "transformer.pt"
_VALID_SONGS = 400
_REPLACES = "replaces.json"
"""In a workspace: the manifest of the bundle that the run was allowed to overwrite."""


@dataclass(frozen=True)
class Job:
    """What a run is made from, apart from its settings."""

    catalogues: Sequence[Path]
    out: Output
    skip: Skip
    featurizer: Featurizer = on_every_core
    background: Sequence[Path] = ()
    typical: Collection[str] | None = None
    base: Bundle | None = None
    """A model to fine-tune."""
    processes: ProcessGroup = field(default_factory=ProcessGroup)

    def beside(self, suffix: str) -> Path:
        return Path(f"{self.out.path.resolve()}.{suffix}")


def train(job: Job, settings: Settings, tuning: FineTuning | None = None) -> None:
    """Work in progress is kept beside the bundle's folder, so the same call resumes."""
    out, base = _output_when_resuming(job), job.base
    check_destination(out)
    if base:
        _check_softmax(base)
        settings = msgspec.structs.replace(settings, block=base.manifest.block)
    with resumable(job) as workspace:
        with job.processes.main_first():
            if job.processes.is_main and out.overwrite and (out.path / MANIFEST).exists():
                write_atomically(workspace.folder / _REPLACES, (out.path / MANIFEST).read_bytes())
            read: list[Source] = []
            songs = _training_songs(job.catalogues, "catalogue", job.skip, read)
            background = _training_songs(job.background, "background", job.skip, read)
            known = base.vocabulary.keys if base else ()
            corpus = prepare(workspace, songs, background, settings, known)
        writer: BundleWriter | None
        if base and not settings.epochs:
            writer = BundleWriter.copy_of(base)
            read = [msgspec.structs.replace(source, role="transformer") for source in read]
        else:
            writer = _train_lstms(job, settings, corpus, workspace)
        if tuning:
            _add_transformer(job, settings, tuning, corpus, workspace, writer)
        job.processes.barrier()  # No process may still be reading when the workspace is deleted.
        if writer and job.processes.is_main:
            writer.set_sources([*(base.manifest.sources if base else ()), *read])
            writer.write(out)
            for name in [_STATE] * bool(settings.epochs) + [_TRANSFORMER_STATE] * bool(tuning):
                (workspace.folder / name).unlink(missing_ok=True)


def _train_lstms(
    job: Job, settings: Settings, corpus: Corpus, workspace: Workspace
) -> BundleWriter | None:
    """The text part and the audio part. Only the main process gets them."""
    base, paper = job.base, settings.objective == "paper"
    with job.processes.main_first():
        steps = AudioSteps(workspace, job.featurizer, job.skip)
        audio = [] if base else [shard.audio_paths for shard in corpus.catalogue]
        patches = list(map(steps.patches, audio)) if paper else []
        tags = [] if paper else list(map(steps.mean_tags, audio))
        valid = _songs_again(job.catalogues, "valid")
        if paper:
            model, corpus, validate = paper_setup(corpus, valid, settings, steps, patches)
        else:
            model, corpus, validate = softmax_setup(corpus, valid, settings, workspace, base)
    checkpoint = _checkpoint(job, workspace.folder / _STATE, corpus, settings)
    run = Run(checkpoint, job.beside("logs"), validate, job.processes)
    fit(model, Batches(corpus, settings), settings, run)
    if not job.processes.is_main:
        return None
    if base:
        model.counts = all_counts(base, corpus)
    writer = export_text(model, corpus, settings, job.typical, base)
    text = partial(writer.write, Output(workspace.folder / "text", overwrite=True))
    if base:
        transfer_parts(base, text(), writer)
    elif (count := songs_with_audio(patches)) and isinstance(model, PaperModel):
        filters, codebook = shipped_tag_model().mel_filters, steps.codebook(patches, settings)
        vectors = Int8Table.quantize(model.audio_word_vectors())
        writer.set_audio(AudioWordModel(filters, codebook, vectors, ignore_level=False), count)
    elif (count := songs_with_audio(tags)) >= MIN_SONGS:
        tag_model, auc = fit_to_catalogue(text(), corpus.catalogue, tags, steps)
        writer.set_audio(tag_model, count, auc)
    elif count:
        job.skip(f"The audio is left out: {count} songs have it, and {MIN_SONGS} are needed.")
    return writer


def _add_transformer(
    job: Job,
    settings: Settings,
    tuning: FineTuning,
    corpus: Corpus,
    workspace: Workspace,
    writer: BundleWriter | None,
) -> None:
    from blankverse_training.transformer.job import TransformerJob  # It takes seconds to import.

    with job.processes.main_first():
        if writer and job.processes.is_main:
            writer.write(Output(workspace.folder / "text", overwrite=True))
    text = Bundle(workspace.folder / "text")
    checkpoint = _checkpoint(job, workspace.folder / _TRANSFORMER_STATE, corpus, settings, tuning)
    run = Run(checkpoint, job.beside("logs") / "transformer", processes=job.processes)
    songs = (_songs_again(paths, "train") for paths in (job.catalogues, job.background))
    adding = TransformerJob(text, corpus, songs, tuning, settings.seed, workspace, run)
    head = adding.train()
    if writer and job.processes.is_main:
        adding.export(head, writer, sample(_songs_again(job.catalogues, "valid"), _VALID_SONGS))


def _checkpoint(job: Job, path: Path, corpus: Corpus, *settings: msgspec.Struct) -> Checkpoint:
    inputs = {"songs": corpus.digest, "model": job.base and job.base.fingerprint}
    chosen = {k: v for each in settings for k, v in msgspec.to_builtins(each).items()}
    return Checkpoint(path, {**chosen, **inputs})


def _songs_again(paths: Sequence[Path], split: str) -> Iterator[Song]:
    """For a second pass, whose problems were already reported."""
    songs = chain.from_iterable(read_catalogue(path, ignore_skip) for path in paths)
    return (song for song in songs if song.is_in(split))


def refit(job: Job, bundle: Bundle) -> None:
    """Write a copy of the bundle, with a new audio part fitted to the job's songs."""
    check_destination(job.out)
    _check_softmax(bundle)
    with resumable(job) as workspace:
        sources = [source for source in bundle.manifest.sources if source.role != "audio"]
        shards = cut_shards(workspace, _training_songs(job.catalogues, "audio", job.skip, sources))
        steps = AudioSteps(workspace, job.featurizer, job.skip)
        tags = [steps.mean_tags(shard.audio_paths) for shard in shards]
        if (songs := songs_with_audio(tags)) < MIN_SONGS:
            raise TrainingError(f"{songs} songs have usable audio. Give at least {MIN_SONGS}.")
        writer = BundleWriter.copy_of(bundle)
        writer.set_sources(sources)
        tag_model, auc = fit_to_catalogue(bundle, shards, tags, steps)
        writer.set_audio(tag_model, songs, auc)
        writer.write(job.out)


@contextmanager
def resumable(job: Job) -> Iterator[Workspace]:
    """The workspace is deleted once the job is done, unless it holds another job's checkpoint."""
    workspace = Workspace(job.beside("checkpoint"))
    if not job.processes.is_main:
        yield workspace
        return
    workspace.claim()
    try:
        with FileLock(workspace.folder / "lock", blocking=False):
            yield workspace
    except Timeout:
        raise TrainingError(f"Another run is writing {job.out.path}. Wait for it.") from None
    if not any(workspace.folder.glob("*.pt")):  # Windows cannot delete a lock that is held.
        shutil.rmtree(workspace.folder)


def _output_when_resuming(job: Job) -> Output:
    """A run that began with `--overwrite` resumes without it, if the old bundle is unchanged."""
    workspace = job.beside("checkpoint")
    with suppress(OSError):
        unchanged = (workspace / _REPLACES).read_bytes() == (job.out.path / MANIFEST).read_bytes()
        if unchanged and any(workspace.glob("*.pt")):
            return replace(job.out, overwrite=True)
    return job.out


def _check_softmax(bundle: Bundle) -> None:
    if not isinstance(bundle.manifest.ranking, Softmax):
        raise TrainingError("The paper's model learns all its parts together. Train it again.")


def _training_songs(
    paths: Sequence[Path], role: str, skip: Skip, sources: list[Source]
) -> Iterator[Song]:
    """Add each path to `sources` once it is read. Any that cannot be opened fails at once."""
    catalogues = [(path, read_catalogue(path, skip)) for path in paths]

    def songs() -> Iterator[Song]:
        for path, catalogue in catalogues:
            count = 0
            for song in catalogue:
                if song.is_in("train"):
                    count += 1
                    yield song
            if not count:
                raise TrainingError(f"{path} has no songs in the train split. Check its splits.")
            sources.append(Source(path.resolve().name, role, count))

    return songs()
