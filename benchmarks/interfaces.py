"""The four interfaces behind the same calls, so that one table can time them all."""

import http.client
import json
import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol

from benchmarks.faults.checks import eventually
from blankverse import Request
from blankverse.errors import BlankverseError
from blankverse.finder import WordFinder
from blankverse.rpc.client import Client
from blankverse.rpc.wire import MAX_BATCH_BLANKS
from deploy.native import free_ports

Fields = dict[str, Any]
"""A request, by the names of a batch file."""

# A child's peak memory would count its parent's at the fork, so it reports its own at the end.
_MEASURED = (
    "import sys, blankverse.cli; status = blankverse.cli.main();"
    "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0], file=sys.stderr);"
    "sys.exit(status)"
)


class Interface(Protocol):
    def complete(self, fields: Fields) -> object: ...
    def batch(self, requests: Sequence[Fields]) -> object: ...
    def listen(self, audio: Path) -> object: ...
    def sheet(self, path: Path) -> object: ...
    def near(self, query: str) -> object: ...


class Python:
    """The library, or its gRPC client."""

    def __init__(self, finder: WordFinder) -> None:
        self._finder = finder

    def complete(self, fields: Fields) -> object:
        return self._finder.complete(**fields)

    def batch(self, requests: Sequence[Fields]) -> object:
        replies = self._finder.complete_many([Request(**fields) for fields in requests])
        assert not any(isinstance(reply, BlankverseError) for reply in replies)
        return replies

    def listen(self, audio: Path) -> object:
        return self._finder.listen(audio)

    def sheet(self, path: Path) -> object:
        return self._finder.analyze_sheet(path.read_text())

    def near(self, query: str) -> object:
        return self._finder.near(query)


class Http:
    def __init__(self, port: int) -> None:
        self._port = port
        self._song_ids: dict[Path, str] = {}

    def complete(self, fields: Fields) -> object:
        if (audio := fields.get("audio")) and audio not in self._song_ids:
            self._song_ids[audio] = self._post("UploadSong", audio.read_bytes())["id"]
            self._post("GetSong", {"id": self._song_ids[audio], "wait": "25s"})
        song = {"song_id": self._song_ids[audio]} if audio else {}
        return self._post("Complete", {k: v for k, v in fields.items() if k != "audio"} | song)

    def batch(self, requests: Sequence[Fields]) -> object:
        firsts = range(0, len(requests), MAX_BATCH_BLANKS)
        parts = (requests[first : first + MAX_BATCH_BLANKS] for first in firsts)
        return [self._post("BatchComplete", {"requests": part}) for part in parts]

    def listen(self, audio: Path) -> object:
        song = self._post("UploadSong", audio.read_bytes())
        return self._post("GetSong", {"id": song["id"], "wait": "25s", "favoured_words": 20})

    def sheet(self, path: Path) -> object:
        return self._post("AnalyzeSheet", {"text": path.read_text()})

    def near(self, query: str) -> object:
        return self._post("FindNeighbours", {"query": query})

    def _post(self, method: str, body: Fields | bytes) -> Any:
        connection = http.client.HTTPConnection("127.0.0.1", self._port)
        content = body if isinstance(body, bytes) else json.dumps(body)
        connection.request("POST", f"/v1/{method}", content)
        response = connection.getresponse()
        reply = json.loads(response.read())
        connection.close()
        assert response.status == 200, reply
        return reply


class Command:
    """A new process for each call."""

    def __init__(self, folder: Path) -> None:
        self._batch = folder / "batch.jsonl"
        self.peak_megabytes = 0.0
        """Of the last."""

    def complete(self, fields: Fields) -> object:
        given = ((k.replace("_", "-"), v) for k, v in fields.items() if k != "line")
        flags = [f"--{name}" if value is True else f"--{name}={value}" for name, value in given]
        return self._run("complete", *flags, "--", fields["line"])

    def batch(self, requests: Sequence[Fields]) -> object:
        self._batch.write_text("\n".join(map(json.dumps, requests)))
        return self._run("complete", "--batch", self._batch)

    def listen(self, audio: Path) -> object:
        return self._run("listen", audio)

    def sheet(self, path: Path) -> object:
        return self._run("sheet", path)

    def near(self, query: str) -> object:
        return self._run("chords", "near", query)

    def _run(self, *arguments: object) -> bytes:
        command = [sys.executable, "-c", _MEASURED, *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, check=True)
        self.peak_megabytes = int(done.stderr.split()[-1]) / 1024
        return done.stdout


@contextmanager
def served() -> Iterator[tuple[Python, Http]]:
    """The gRPC and HTTP interfaces of one `blankverse serve`."""
    ports = free_ports()
    command = [sys.executable, "-m", "blankverse", "serve"]
    with subprocess.Popen(command, env=os.environ | ports) as server:
        try:
            with Client(f"127.0.0.1:{ports['BLANKVERSE_GRPC_PORT']}") as client:
                eventually(client.model, "the server starts", seconds=30)
                yield Python(client), Http(int(ports["BLANKVERSE_HTTP_PORT"]))
        finally:
            server.terminate()
