"""Starts TorchServe, private and tuned for small, quick requests."""

import os
import shutil
import socket
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import NoReturn

import ts

from blankverse_services.config import Config, ConfigError, yield_to_event_loop
from blankverse_services.rollout.model_store import ModelStore
from blankverse_services.scratch import scratch_folder


def find_java(environment: Mapping[str, str]) -> str:
    java_home = environment.get("JAVA_HOME")
    if (java := shutil.which(f"{java_home}/bin/java" if java_home else "java")) is None:
        raise ConfigError("TorchServe needs Java 17. Install it, or correct JAVA_HOME.")
    return java


def run(config: Config) -> NoReturn:
    """Replace this process with TorchServe's Java process.

    The `torchserve` command would run that as a child, which keeps the ports if it is orphaned.
    """
    java = find_java(os.environ)
    encoders = ModelStore(config.model_store).encoders
    encoders.mkdir(parents=True, exist_ok=True)
    host = config.encoder_host
    properties = {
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
    }
    package, logging = Path(ts.__file__).parent, Path(__file__).with_name("log4j2.xml")
    # TorchServe unpacks models, and leaves sockets, in its temporary and working folders.
    with scratch_folder("encoder") as scratch:
        os.chdir(scratch)
        Path("config.properties").write_text("".join(f"{k}={v}\n" for k, v in properties.items()))
        command = [
            *(java, "-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"),
            *(f"-Dmodel_server_home={package.parent}", f"-Djava.io.tmpdir={scratch}"),
            f"-Dlog4j.configurationFile={logging.as_uri()}",
            *("-cp", f"{package}/frontend/*", "org.pytorch.serve.ModelServer"),
            *("--python", sys.executable, "-f", "config.properties", "-s", str(encoders)),
            *("-ncs", "--enable-model-api", "--disable-token-auth"),
        ]
        # On CUDA, torch would otherwise compile some kernels at run time, which needs a C compiler.
        environment = {"TORCH_DISABLE_NATIVE_JIT": "1", **os.environ, "TMPDIR": str(scratch)}
        yield_to_event_loop()
        os.execve(java, command, environment)


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])
