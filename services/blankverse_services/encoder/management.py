"""Builds a bundle's TorchServe archive, and loads and unloads it."""

from http import HTTPStatus
from pathlib import Path

import msgspec
from model_archiver import ModelArchiverConfig
from model_archiver.model_packaging import generate_model_archive

from blankverse.atomic import atomic_path
from blankverse.errors import BundleError, UnavailableError
from blankverse_services import direct_http
from blankverse_services.config import Config

# It only imports the handler, so an old archive still runs the installed release's code.
_HANDLER = """\
from blankverse_services.encoder.handler import EncoderHandler

_handler = EncoderHandler()


def handle(requests, context):
    return _handler.handle(requests, context) if requests else _handler.initialize(context)
"""


def build_archive(
    archive: Path, files: list[Path], workers: int, handler: str = _HANDLER, batch_size: int = 1
) -> None:
    """The model takes the archive's name. A gateway's requests are batches already."""
    settings = {"minWorkers": workers, "maxWorkers": workers, "batchSize": batch_size}
    settings["maxBatchDelay"] = 1  # 0 would mean 100 ms.
    # TorchServe would take an unfinished folder among its archives for a model.
    with atomic_path(archive, workspace=archive.parent.parent) as path:
        scratch = str(path.parent)
        Path(scratch, "handler.py").write_text(handler)
        Path(scratch, "settings.yaml").write_bytes(msgspec.json.encode(settings))
        recipe = ModelArchiverConfig(
            model_name=archive.stem,
            version="1",
            handler=f"{scratch}/handler.py",
            config_file=f"{scratch}/settings.yaml",
            extra_files=",".join(map(str, files)),
            export_path=scratch,
            archive_format="zip-store",
        )
        generate_model_archive(recipe)


def check_running(config: Config) -> None:
    _request(config, "GET", "/models", HTTPStatus.OK)


def load(config: Config, archive: Path) -> None:
    _request(config, "POST", f"/models?url={archive.name}&synchronous=true", HTTPStatus.CONFLICT)


def unload(config: Config, archive: Path) -> None:
    _request(config, "DELETE", f"/models/{archive.stem}", HTTPStatus.NOT_FOUND)
    archive.unlink(missing_ok=True)


def _request(config: Config, method: str, path: str, already_so: HTTPStatus) -> None:
    host, port = config.encoder_host, config.encoder_management_port
    try:
        status, text = direct_http.request(method, host, port, path, seconds=180)
    except OSError as error:
        raise UnavailableError(f"TorchServe is not up at {host}:{port}. Start it.") from error
    if status not in (HTTPStatus.OK, already_so):
        cause = " ".join(text.split())
        raise BundleError(f"TorchServe refused the model ({cause}). See its log.")
