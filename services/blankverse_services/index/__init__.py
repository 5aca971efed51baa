"""The word index on Qdrant: a server where there is a URL, and otherwise its embedded engine."""

from blankverse_services.config import Config
from blankverse_services.index.collection import Collection
from blankverse_services.rollout.model_store import ModelStore


def collection_of(config: Config, fingerprint: str, fast: bool) -> Collection:
    """A model with a transformer has two: one of all its words, and a narrower one for `fast`.

    Each form of Qdrant is slow to import, so only the one in use is.
    """
    name = fingerprint if fast else f"{fingerprint}-transformer"
    if config.qdrant_url:
        from blankverse_services.index.server import ServerCollection, connect

        return ServerCollection(connect(config), name)
    from blankverse_services.index.edge import EdgeCollection

    return EdgeCollection(ModelStore(config.model_store).shard(name))
