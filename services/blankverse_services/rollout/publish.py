"""Puts a model into a running stack: load and warm it, switch the pointer, drain the old one."""

import logging
from contextlib import closing
from functools import partial

from blankverse.atomic import remove_atomically
from blankverse.errors import BundleError, RequestError, UnavailableError
from blankverse.model.bundle import Bundle
from blankverse.model.manifest import MANIFEST, Manifest
from blankverse_services import index
from blankverse_services.config import Config, ConfigError
from blankverse_services.encoder import client, management
from blankverse_services.index.collection import build
from blankverse_services.redis_client import reaching_redis
from blankverse_services.retry import retry
from blankverse_services.rollout.heartbeat import Heartbeat
from blankverse_services.rollout.model_store import ModelStore, Pointer
from blankverse_services.songs.records import NO_AUDIO_MODEL, SongRecords

log = logging.getLogger(__name__)

_ENCODER_START_SECONDS = 20


def publish(
    config: Config, bundle: Bundle | None = None, *, back: bool = False, without_audio: bool = False
) -> Pointer:
    """Without a bundle, this publishes the one last asked for or, at first, the shipped one.

    Every step can be repeated, so an interrupted rollout is finished by running this again.
    """
    store = ModelStore(config.model_store)
    if not store.folder.is_dir():
        raise ConfigError(
            f"No stack keeps its models in {store.folder}. Run this in the folder where you ran "
            "`make up`, or set BLANKVERSE_MODEL_STORE."
        )
    with store.locked():
        old, unfinished = store.pointer(), store.next_pointer()
        bundle = bundle or _stored_bundle(store, old, unfinished, back=back)
        bundle.check_parts()
        if old and not (unfinished and unfinished.current == bundle.fingerprint):
            _check_features(store, old, bundle.manifest, without_audio=without_audio)
        retry(partial(management.check_running, config), _ENCODER_START_SECONDS)
        bundle = store.add(bundle)
        pointer = Pointer(bundle.fingerprint, old.current if old else None)
        if old and old.current == bundle.fingerprint:
            pointer = old
        store.begin_rollout(pointer)
        try:
            _prepare(config, store, bundle)
        except BundleError:
            store.cancel_rollout()  # Or each start of the stack would try this model again.
            raise
        store.commit_rollout()
        _retire_others(config, store, pointer)
        if bundle.manifest.audio is None:
            retry(reaching_redis()(partial(SongRecords(config).fail_pending, NO_AUDIO_MODEL)))
    return pointer


def _stored_bundle(
    store: ModelStore, old: Pointer | None, unfinished: Pointer | None, *, back: bool
) -> Bundle:
    if not back:
        latest = unfinished or old
        return Bundle(store.bundle(latest.current) if latest else None)
    if old and unfinished and unfinished.current not in (old.current, old.previous):
        return Bundle(store.bundle(old.current))  # Going back from an unfinished rollout ends it.
    if old is None or old.previous is None:
        raise RequestError("No earlier model was published. Give a bundle to publish.")
    return Bundle(store.bundle(old.previous))


def _check_features(store: ModelStore, old: Pointer, new: Manifest, *, without_audio: bool) -> None:
    try:
        serving = Bundle(store.bundle(old.current)).manifest
    except BundleError:
        return  # Publishing another model is how a damaged one is replaced.
    if serving.audio and not new.audio and not without_audio:
        raise RequestError(
            "This model has no audio part, so every call with a song would fail. Add one with "
            "`blankverse refit`, or publish it with --without-audio."
        )
    if serving.chords and not new.chords:
        log.warning("This model has no chord part, so calls that give chords will be refused.")


def _prepare(config: Config, store: ModelStore, bundle: Bundle) -> None:
    log.info("Indexing the words of %s.", bundle.fingerprint)
    modes = (True, False) if bundle.transformer else (True,)
    for fast in modes:
        with closing(index.collection_of(config, bundle.fingerprint, fast)) as words:
            retry(partial(build, words, bundle.word_table(fast)))
    log.info("Loading its encoder.")
    archive = store.archive(bundle.fingerprint)
    if not archive.exists():
        files = [bundle.path / name for name in (MANIFEST, *bundle.file_names)]
        management.build_archive(archive, files, config.encoder_workers)
    retry(partial(management.load, config, archive))
    with client.connect(config) as channel:
        for fast in modes:
            encoder = client.TorchServeEncoder(channel, bundle.fingerprint, fast)
            retry(partial(encoder.encode, client.PROBE))


def _retire_others(config: Config, store: ModelStore, pointer: Pointer) -> None:
    """The previous model keeps its bundle and index, so that going back is quick."""
    others, heartbeat = store.fingerprints() - {pointer.current}, Heartbeat(config)

    def check_drained() -> None:
        if heartbeat.models_in_use() - {pointer.current}:
            raise UnavailableError(
                "A gateway still serves the old model, which stays loaded. See the gateway's log, "
                "then run `blankverse publish` again."
            )

    if others:
        log.info("Waiting for the gateways to switch.")
        retry(check_drained)
    for fingerprint in others:
        management.unload(config, store.archive(fingerprint))
        if fingerprint != pointer.previous:
            for fast in (True, False):
                with closing(index.collection_of(config, fingerprint, fast)) as words:
                    words.drop()
            remove_atomically(store.bundle(fingerprint))
