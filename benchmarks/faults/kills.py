"""Kills one process of the stack, as the kernel does when memory runs out."""

import signal
import time
from pathlib import Path
from typing import NamedTuple

import psutil

from benchmarks.faults.checks import eventually, require
from benchmarks.faults.writer import Writer
from deploy.native import Stack

LONG_SONG_SECONDS = 120


class Victim(NamedTuple):
    service: str
    workers: bool = False
    """Whether its child processes die, and not the service itself."""
    how: signal.Signals = signal.SIGKILL

    def __str__(self) -> str:
        return f"{self.how.name} to the {self.service}{' workers' * self.workers}"


KILLS = (
    Victim("featurizer", workers=True),
    Victim("featurizer"),
    Victim("redis"),
    Victim("gateway", workers=True),
    Victim("gateway"),
    Victim("encoder", workers=True),
    Victim("encoder"),
    Victim("prometheus"),
)
INTERRUPTS = tuple(Victim(name, how=signal.SIGINT) for name in ("gateway", "featurizer", "encoder"))


def kill(writer: Writer, victim: Victim) -> tuple[float, Path]:
    """The seconds until all works again, and a song that was accepted just before the kill."""
    stack = writer.stack
    main, workers = _processes(stack, victim.service)
    doomed = workers if victim.workers else main
    require(doomed, f"the {victim.service} runs")
    song = writer.upload(LONG_SONG_SECONDS)
    for process in doomed:
        process.send_signal(victim.how)
    killed = time.monotonic()

    def replaced() -> bool:
        new_main, new_workers = _processes(stack, victim.service)
        # A worker that outlived its service would hold its memory, and perhaps its ports.
        gone = not {*doomed, *workers} & {*new_main, *new_workers}
        return gone and (len(new_main), len(new_workers)) == (len(main), len(workers))

    eventually(replaced, f"after {victim}, each process is replaced")
    if victim.service == "prometheus":
        eventually(lambda: _processes(stack, "prometheus")[0][0].net_connections(), "it listens")
    writer.waits_for(eventually(writer.upload, f"after {victim}, uploads are accepted"))
    return time.monotonic() - killed, song


def _processes(stack: Stack, service: str) -> tuple[list[psutil.Process], list[psutil.Process]]:
    """The service's own process, and its workers."""
    parents = {p: p.as_dict(["ppid"])["ppid"] for p in stack.processes(service) if p.is_running()}
    pids = {process.pid for process in parents}
    workers = [process for process, parent in parents.items() if parent in pids]
    return [process for process in parents if process not in workers], workers
