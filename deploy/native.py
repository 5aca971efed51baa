"""The whole stack on this machine, under supervisord: `python -m deploy.native up|down`."""

import argparse
import json
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Annotated

import psutil
from msgspec import Meta

from blankverse.errors import BlankverseError, UnavailableError
from blankverse_services.config import Config, ConfigError, read_setting
from blankverse_services.encoder.launcher import find_java
from blankverse_services.probe import is_up
from blankverse_services.retry import poll
from blankverse_services.rollout.model_store import ModelStore

_HERE = Path(__file__).resolve().parent
_SERVICES = ("gateway", "featurizer", "encoder")
# Redis and Prometheus avoid their usual ports, which the system's own instances may use.
_PORTS = {"REDIS_PORT": 16379, "PROMETHEUS_PORT": 19090} | {
    f"BLANKVERSE_{name.upper()}": getattr(Config(), name)
    for name in Config.__struct_fields__
    if name.endswith("_port")
}
_GATEWAY_PORTS = ("BLANKVERSE_GRPC_PORT", "BLANKVERSE_HTTP_PORT", "BLANKVERSE_GATEWAY_METRICS_PORT")
_TIMEOUT_SECONDS = 120
_FixedPort = Annotated[int, Meta(ge=1, le=65535)]
_Interval = Annotated[str, Meta(pattern=r"^([1-9]\d*(ms|[smh]))+$")]


def free_ports() -> dict[str, str]:
    """Settings with which a stack can run beside any other."""
    with ExitStack() as held:
        sockets = {
            name: held.enter_context(socket.create_server(("127.0.0.1", 0))) for name in _PORTS
        }
        return {name: str(server.getsockname()[1]) for name, server in sockets.items()}


def _can_listen(host: str, port: int) -> bool:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        socket.create_server((host, port), family=family).close()
    except OSError:
        return False
    return True


class Stack:
    """Its data, logs and settings are in `folder`, and outlive it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self._saved = self.folder / "environment.json"

    @property
    def environment(self) -> dict[str, str]:
        """What another service needs to join this stack."""
        return {**os.environ, **self._settings}

    @property
    def _settings(self) -> dict[str, str]:
        return dict(json.loads(self._saved.read_text()))

    @property
    def config(self) -> Config:
        return Config.from_environment(self._settings)

    def up(self, settings: Mapping[str, str]) -> None:
        """Returns once the gateway completes lines. Bad settings leave a running stack alone."""
        ports = self._checked_ports(settings)
        self.down()
        try:
            self._configure(settings, ports)
            self._run("supervisor.supervisord", "-c", _HERE / "supervisord.conf")
            self.wait_until_up(services=["encoder"])
            self._run("blankverse", "publish")
            self.wait_until_up()
        except BaseException:
            self.down()
            raise

    @contextmanager
    def replica(self) -> Iterator[int]:
        """Run one more gateway, and yield its gRPC port."""
        ports = {name: port for name, port in free_ports().items() if name in _GATEWAY_PORTS}
        environment = self.environment | ports | {"BLANKVERSE_GATEWAY_WORKERS": "1"}
        command = [sys.executable, "-m", "blankverse", "gateway"]
        with subprocess.Popen(command, env=environment) as gateway:
            try:
                config = Config.from_environment(environment)
                self.wait_until_up(config)
                yield config.grpc_port
            finally:
                gateway.terminate()

    def wait_until_up(
        self, config: Config | None = None, services: Sequence[str] = _SERVICES
    ) -> None:
        for name in services:
            if not poll(partial(is_up, name, config or self.config), _TIMEOUT_SECONDS):
                raise UnavailableError(f"The {name} did not start. See {self.folder}/logs.")

    def control(self, *arguments: str) -> str:
        """Runs `supervisorctl`, as in `control("restart", "redis")`."""
        return self._run("supervisor.supervisorctl", "-c", _HERE / "supervisord.conf", *arguments)

    def processes(self, service: str | None = None) -> list[psutil.Process]:
        """The stack's processes. They are found by their environment, so orphans count too."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                variables = process.environ()
                named = variables.get("SUPERVISOR_PROCESS_NAME")
                if variables.get("BLANKVERSE_STACK") == str(self.folder) and service in (
                    None,
                    named,
                ):
                    found.append(process)
        return found

    def down(self) -> None:
        if (pid_file := self.folder / "supervisord.pid").exists():
            supervisor = pid_file.read_text().strip()
            self._stop(signal.SIGTERM, lambda pid: str(pid) == supervisor)
        self._stop(signal.SIGKILL, lambda pid: True)
        if self._saved.exists():
            shutil.rmtree(self.environment["TMPDIR"], ignore_errors=True)
            ModelStore(self._settings["BLANKVERSE_MODEL_STORE"]).addresses.unlink(missing_ok=True)
            self._saved.unlink()

    def _stop(self, how: signal.Signals, chosen: Callable[[int], bool]) -> None:
        def running() -> list[psutil.Process]:
            return [process for process in self.processes() if chosen(process.pid)]

        for process in running():
            with suppress(psutil.Error):
                process.send_signal(how)
        poll(lambda: not running(), _TIMEOUT_SECONDS, pause=0.1)

    def _checked_ports(self, settings: Mapping[str, str]) -> dict[str, str]:
        """Check all that can be checked without starting anything, and give each port."""
        config = Config.from_environment(settings)
        config.check_gateway()
        store = ModelStore(config.model_store)
        store.pointer()
        if not os.access(next(filter(Path.is_dir, [store.folder, *store.folder.parents])), os.W_OK):
            raise ConfigError(f"Cannot write {store.folder}. Set BLANKVERSE_MODEL_STORE.")
        read_setting("PROMETHEUS_INTERVAL", settings.get("PROMETHEUS_INTERVAL", "5s"), _Interval)
        find_java(settings)
        for name in ("host", "metrics_host", "encoder_host"):
            if not _can_listen(getattr(config, name), 0):
                raise ConfigError(f"BLANKVERSE_{name.upper()} is not an address of this machine.")
        ports, ours = dict[str, str](), self._listening_ports()
        for name, default in _PORTS.items():
            port = read_setting(name, settings.get(name, "").strip() or default, _FixedPort)
            if str(port) in ports.values() or not (port in ours or _can_listen("127.0.0.1", port)):
                raise ConfigError(f"Port {port} is in use. Set {name} to a free one.")
            ports[name] = str(port)
        return ports

    def _listening_ports(self) -> set[int]:
        ports = set()
        for process in self.processes():
            with suppress(psutil.Error):
                ports |= {c.laddr.port for c in process.net_connections() if c.status == "LISTEN"}
        return ports

    def _configure(self, settings: Mapping[str, str], ports: dict[str, str]) -> None:
        (self.folder / "logs").mkdir(parents=True, exist_ok=True)
        self.folder.chmod(0o700)
        password = secrets.token_hex(16)
        environment = {
            **{k: v for k, v in settings.items() if k.startswith(("BLANKVERSE_", "QDRANT_"))},
            **ports,
            "BLANKVERSE_MODEL_STORE": str(
                Path(Config.from_environment(settings).model_store).resolve()
            ),
            "BLANKVERSE_UPLOAD_FOLDER": str(self.folder / "uploads"),
            "BLANKVERSE_REDIS_URL": f"redis://:{password}@127.0.0.1:{ports['REDIS_PORT']}/0",
            "RUN": str(self.folder),
            "PYTHON": sys.executable,
            "TMPDIR": tempfile.mkdtemp(prefix="bv-"),  # Short, as it holds Unix sockets.
            "OPENBLAS_NUM_THREADS": "1",
        }
        self._saved.write_text(json.dumps(environment, indent=2))
        addresses = ModelStore(self.config.model_store).addresses
        addresses.parent.mkdir(parents=True, exist_ok=True)
        addresses.touch(0o600)  # It holds Redis's password.
        addresses.write_bytes(self._saved.read_bytes())
        (self.folder / "redis.conf").write_text(
            f"{(_HERE / 'redis.conf').read_text()}\nbind 127.0.0.1\nport {ports['REDIS_PORT']}\n"
            f"requirepass {password}\nset-proc-title no\n"  # A title would hide its variables.
        )
        targets = {name: ports[f"BLANKVERSE_{name.upper()}_METRICS_PORT"] for name in _SERVICES}
        interval = settings.get("PROMETHEUS_INTERVAL", "5s")
        prometheus = {
            "global": {"scrape_interval": interval, "evaluation_interval": interval},
            "rule_files": [str(_HERE / "prometheus/alerts.yml")],
            "scrape_configs": [
                {"job_name": name, "static_configs": [{"targets": [f"127.0.0.1:{port}"]}]}
                for name, port in targets.items()
            ],
        }
        (self.folder / "prometheus.yml").write_text(json.dumps(prometheus, indent=2))

    def _run(self, module: str, *arguments: object) -> str:
        command = [sys.executable, "-m", module, *map(str, arguments)]
        environment = self.environment | {"BLANKVERSE_STACK": str(self.folder)}
        done = subprocess.run(
            command, env=environment, stdout=subprocess.PIPE, text=True, check=False
        )
        if done.returncode:
            raise UnavailableError(
                f"{module} failed. {done.stdout.strip()} See {self.folder}/logs."
            )
        return done.stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["up", "down"])
    stack = Stack(Path("build/stack"))
    if parser.parse_args().action == "down":
        stack.down()
        return
    stack.up(os.environ)
    address = f"127.0.0.1:{stack.config.grpc_port}"
    print(
        f"The stack is up. Its logs are in build/stack/logs, and `make down` stops it.\n"
        f"  page        http://127.0.0.1:{stack.config.http_port}\n"
        f"  gRPC        {address}\n"
        f"  Prometheus  http://127.0.0.1:{stack.environment['PROMETHEUS_PORT']}\n"
        f'Try: .venv/bin/blankverse complete "The ___ in my heart" --server {address}'
    )


if __name__ == "__main__":
    try:
        main()
    except (BlankverseError, OSError) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)
