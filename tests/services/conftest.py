import os
import shutil
import sys
from pathlib import Path

import pytest

from blankverse.rpc.client import Client
from deploy.native import Stack, free_ports


@pytest.fixture(scope="package")
def stack(tmp_path_factory):
    """Real Redis, Celery, TorchServe, Qdrant, Prometheus and gateway, as `make up` runs them."""
    folder = tmp_path_factory.mktemp("stack")
    stack = Stack(folder)
    settings = {
        "BLANKVERSE_MODEL_STORE": str(folder / "models"),
        "BLANKVERSE_UPLOADS_PER_MINUTE": "1000",
        "BLANKVERSE_GATEWAY_WORKERS": "2",
        "BLANKVERSE_ENCODER_WORKERS": "1",
        "PROMETHEUS_INTERVAL": "1s",
        "QDRANT_URL": os.environ.get("QDRANT_URL", ""),
    }
    stack.up(free_ports() | settings)
    yield stack
    stack.down()
    assert stack.processes() == []


@pytest.fixture
def client(stack):
    stack.wait_until_up()
    with Client(f"127.0.0.1:{stack.config.grpc_port}") as client:
        yield client


@pytest.fixture(scope="session")
def tool():
    """Finds a program that `make test` installs. Only CI insists on those from conda-forge."""

    def find(name):
        folders = [Path(sys.prefix, "bin"), Path(sys.prefix, "tools/bin"), os.environ["PATH"]]
        if path := shutil.which(name, path=os.pathsep.join(map(str, folders))):
            return path
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        return give_up(f"{name} is not installed: see deploy/install-servers.sh")

    return find
