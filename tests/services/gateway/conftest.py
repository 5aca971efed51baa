from contextlib import ExitStack

import pytest

from blankverse_services.config import Config
from blankverse_services.gateway.server import embedded


@pytest.fixture
def serve(tiny_bundles):
    """Starts `blankverse serve` with some settings, and gives its gRPC port."""
    with ExitStack() as servers:

        def serve(**settings):
            config = Config(**{"grpc_port": 0, "http_port": 0} | settings)
            return servers.enter_context(embedded(config, tiny_bundles["softmax"])).grpc.port

        yield serve


@pytest.fixture(scope="module", params=["serve", "stack"])
def ports(request, shipped):
    """Where `blankverse serve` listens, and then where the stack's gateway does."""
    if request.param == "stack":
        yield request.getfixturevalue("stack").config
    else:
        with embedded(Config(grpc_port=0, http_port=0), shipped.bundle) as servers:
            yield Config(grpc_port=servers.grpc.port, http_port=servers.http.port)
