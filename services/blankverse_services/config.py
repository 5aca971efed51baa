"""The services' settings. Each is the environment variable `BLANKVERSE_` + its name in capitals."""

import ipaddress
import logging
import os
import re
import ssl
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Self

import msgspec
from msgspec import Meta

from blankverse.conversion import convert
from blankverse.errors import BlankverseError
from blankverse.model.onnx_graph import THREADS
from blankverse_services.rollout.model_store import ModelStore

Port = Annotated[int, Meta(ge=0, le=65535)]
Count = Annotated[int, Meta(ge=1)]

_CORES = os.process_cpu_count() or 1
_PREFIX = "BLANKVERSE_"
_OTHER_SETTINGS = ("CACHE", "STACK", "TLS_CA")
"""Those that the library, `make up` and the client read."""
_ORIGIN = re.compile(r"\*|[a-z][a-z0-9+.-]*://(?:[a-z0-9_.-]+|\[[0-9a-f:]+\])(?::\d{1,5})?")
_DEFAULT_PORT = re.compile(r"^(?:(http://.*):80|(https://.*):443)$")
_KUBERNETES_LINK = re.compile(
    r"\w*_SERVICE_(?:HOST|PORT)\w*=.*|\w*_PORT_\d+_.*|\w*=(?:tcp|udp)://.*"
)
"""Kubernetes sets such variables for a service whose name starts with `blankverse`."""


class ConfigError(BlankverseError):
    reason = "BAD_CONFIG"


class Config(msgspec.Struct, frozen=True):
    # The gateway, and `blankverse serve`.
    host: str = "127.0.0.1"
    grpc_port: Port = 50051
    http_port: Port = 8765
    """The port is fixed, because a browser stores the page's songs by origin."""
    api_key: Annotated[str, Meta(pattern=r"^[!-~]{16,}$")] | None = None
    no_api_key: bool = False
    allowed_origins: str = ""
    """Those of the sites whose pages may call the JSON API, parted by commas or spaces."""
    tls_certificate: str | None = None
    tls_key: str | None = None
    max_calls: Count = 32
    max_uploads: Count = 8
    max_upload_megabytes: Count = 200
    uploads_per_minute: Count = 60

    # The stack.
    gateway_workers: Count = min(_CORES, 8)
    """One event loop cannot keep more busy."""
    model_store: str = "model_store/published"
    upload_folder: str = "build/uploads"
    redis_url: Annotated[str, Meta(pattern=r"^(rediss?|unix)://")] = "redis://127.0.0.1:6379/0"
    song_hours: Annotated[float, Meta(ge=0.001, le=1e6)] = 24.0
    max_waiting_songs: Count = 100
    featurizer_processes: Count = 2
    qdrant_url: str | None = None
    qdrant_api_key: str | None = None
    encoder_host: str = "127.0.0.1"
    encoder_port: Port = 7070
    encoder_management_port: Port = 8081
    encoder_workers: Count = min(_CORES // THREADS, 8)
    metrics_host: str = "127.0.0.1"
    gateway_metrics_port: Port = 9464
    featurizer_metrics_port: Port = 9465
    encoder_metrics_port: Port = 9466

    @classmethod
    def from_environment(cls, environment: Mapping[str, str] = os.environ, **flags: object) -> Self:
        """Flags that were given win over the environment."""
        # A file of settings that was saved on Windows leaves a carriage return after each.
        environment = {name: value.strip() for name, value in environment.items()}
        _check_names(environment, cls.__struct_fields__)
        found: dict[str, Any] = {"qdrant_url": environment.get("QDRANT_URL") or None}
        for field in msgspec.structs.fields(cls):
            variable, value = _PREFIX + field.name.upper(), flags.get(field.name)
            if value is not None or (value := environment.get(variable)):
                found[field.name] = read_setting(variable, value, field.type)
        return cls(**found)

    @classmethod
    def of_stack(cls) -> Self:
        """The settings that `make up` saved, overridden by the environment."""
        saved = ModelStore(cls.from_environment().model_store).saved_addresses()
        return cls.from_environment({**saved, **os.environ})

    def check_gateway(self) -> None:
        """Refuse settings with which a gateway would be unsafe, or could not start."""
        if not (is_loopback(self.host) or self.api_key or self.no_api_key):
            raise ConfigError(
                f"Listening on {self.host} would let anyone in. Set BLANKVERSE_API_KEY to a "
                "secret of 16 or more characters."
            )
        if "*" in self.origins and not self.api_key:
            raise ConfigError(
                "With * in BLANKVERSE_ALLOWED_ORIGINS, any site that you visit could call this "
                "server. Name your app's origin, or set BLANKVERSE_API_KEY."
            )
        if bool(self.tls_certificate) != bool(self.tls_key):
            raise ConfigError("TLS needs both BLANKVERSE_TLS_CERTIFICATE and BLANKVERSE_TLS_KEY.")
        if self.tls_certificate:
            try:
                context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
                context.load_cert_chain(self.tls_certificate, self.tls_key, password="")
            except OSError as error:
                raise ConfigError(
                    f"Cannot use BLANKVERSE_TLS_CERTIFICATE and BLANKVERSE_TLS_KEY ({error}). Give "
                    "the paths of a matching pair of PEM files."
                ) from error

    @property
    def origins(self) -> list[str]:
        """The allowed origins, as a browser writes them."""
        given = self.allowed_origins.replace(",", " ").lower().split()
        origins = [_DEFAULT_PORT.sub(r"\1\2", origin.removesuffix("/")) for origin in given]
        for origin in origins:
            if not _ORIGIN.fullmatch(origin):
                raise ConfigError(
                    f"{origin} in BLANKVERSE_ALLOWED_ORIGINS is not an origin. Write each like "
                    "https://app.example or http://localhost:5173, with no path."
                )
        return origins

    @property
    def most_calls(self) -> int:
        """Of all methods together."""
        return 3 * self.max_calls + self.max_uploads

    def address(self, port: int) -> str:
        return f"[{self.host}]:{port}" if ":" in self.host else f"{self.host}:{port}"

    @property
    def uploads(self) -> Path:
        folder = Path(self.upload_folder)
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise ConfigError(
                f"Cannot make {folder}: {error.strerror}. Set BLANKVERSE_UPLOAD_FOLDER."
            ) from error
        return folder


def yield_to_event_loop() -> None:
    """For a process that computes. In a flood, a gateway needs much of a core to refuse calls."""
    os.nice(7)


def start_logging() -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("blankverse_services").setLevel(logging.INFO)


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"


def read_setting(variable: str, value: object, kind: Any) -> Any:
    try:
        return convert(value, kind)
    except msgspec.ValidationError as error:
        raise ConfigError(f"{variable} is not valid. {error}.") from None


def _check_names(environment: Mapping[str, str], fields: Iterable[str]) -> None:
    """A misspelt setting would silently keep its default, which for the API key is none."""
    settings = [*map(str.upper, fields), *_OTHER_SETTINGS]
    known = {_PREFIX + setting for setting in settings}
    for variable, value in environment.items():
        if not value or variable in known or _KUBERNETES_LINK.fullmatch(f"{variable}={value}"):
            continue
        # The prefix may be misspelt too.
        prefix, _, name = variable.upper().replace("K_V", "KV").partition("_")
        if get_close_matches(f"{prefix}_", [_PREFIX], cutoff=0.85) and (
            meant := _nearest(name, settings)
        ):
            raise ConfigError(f"{variable} is not a setting. Did you mean {_PREFIX}{meant}?")


def _nearest(name: str, settings: list[str]) -> str | None:
    """The setting that is spelled most like `name`, or else has a few words more or fewer."""
    words = set(name.split("_"))
    overlapping = (s for s in settings if words <= set(s.split("_")) or set(s.split("_")) <= words)
    return next(iter([*get_close_matches(name, settings, 1, cutoff=0.7), *overlapping]), None)
