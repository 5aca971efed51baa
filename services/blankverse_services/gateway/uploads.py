"""Stores an upload's chunks in a file, and then hands the file to a worker."""

import asyncio
from collections.abc import AsyncIterator
from pathlib import Path

from blankverse_services.gateway.batcher import Batcher
from blankverse_services.gateway.calls import Call, StoredUpload
from blankverse_services.songs.uploads import receiving


class Uploads:
    def __init__(self, batcher: Batcher, folder: Path, megabytes: int) -> None:
        self._batcher, self._folder, self._megabytes = batcher, folder, megabytes

    async def answer(self, call: Call, chunks: AsyncIterator[bytes]) -> bytes:
        await self._batcher.answer(call._replace(method="check_audio"))
        with receiving(self._folder, self._megabytes) as upload:
            async for chunk in chunks:
                await asyncio.to_thread(upload.write, chunk)
            stored = StoredUpload(await asyncio.to_thread(upload.finish), upload.path)
            return await self._batcher.answer(call._replace(message=stored))
