"""Starts TorchServe, private and tuned for small, quick requests."""

import os
import socket
import sys
import tempfile
from pathlib import Path
from typing import NoReturn

from blankverse_services.config import Config
from blankverse_services.model_store import ModelStore


def run(config: Config) -> NoReturn:
    """Becomes TorchServe's launcher. To stop it, signal the process group: Java is a child."""
    encoders = ModelStore(config.model_store).encoders
    encoders.mkdir(parents=True, exist_ok=True)
    host = config.encoder_host
    properties = {
        "model_store": encoders,
        "load_models": "all",
        "allowed_urls": "^$",  # Archives are named, never fetched.
        "grpc_inference_address": host,
        "grpc_inference_port": config.encoder_port,
        "management_address": f"http://{host}:{config.encoder_management_port}",
        "metrics_address": f"http://{config.metrics_host}:{config.encoder_metrics_port}",
        # These two are not used, and cannot be switched off.
        "inference_address": f"http://127.0.0.1:{_free_port()}",
        "grpc_management_address": "127.0.0.1",
        "grpc_management_port": _free_port(),
        "metrics_mode": "prometheus",
        "disable_system_metrics": "true",
        "job_queue_size": 1000,
        "max_response_size": 2**27,
        "number_of_netty_threads": 2,
        "vmargs": "-Xmx512m -XX:+UseSerialGC -XX:TieredStopAtLevel=1",
    }
    # TorchServe leaves models, sockets and a pid file in its temporary and working folders.
    scratch = tempfile.mkdtemp(prefix="torchserve-")
    os.chdir(scratch)
    Path("config.properties").write_text("".join(f"{k}={v}\n" for k, v in properties.items()))
    command = [
        *(sys.executable, "-c", "from ts.model_server import start; start()"),
        *("--start", "--foreground", "--ts-config", "config.properties", "--no-config-snapshots"),
        *("--log-config", str(Path(__file__).with_name("log4j2.xml"))),
        *("--enable-model-api", "--disable-token-auth"),
    ]
    os.execve(sys.executable, command, os.environ | {"TMPDIR": scratch, "TEMP": scratch})


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])
