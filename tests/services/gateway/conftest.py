import pytest

from blankverse_services.config import Config
from blankverse_services.gateway.server import embedded


@pytest.fixture(scope="module", params=["serve", "stack"])
def ports(request, shipped):
    """Where `blankverse serve` listens, and then where the stack's gateway does."""
    if request.param == "stack":
        yield request.getfixturevalue("stack").config
    else:
        with embedded(Config(grpc_port=0, http_port=0), shipped.bundle) as servers:
            yield Config(grpc_port=servers.grpc.port, http_port=servers.http.port)
