"""Runs the native stack on loopback under mixed load, breaks it, and checks what it promises."""

import argparse
import json
import os
import random
import shutil
import sys
import tempfile
import time
from collections import defaultdict
from itertools import cycle
from pathlib import Path

import numpy as np

from benchmarks import overload
from benchmarks.faults import shortages
from benchmarks.faults.checks import FaultError, require
from benchmarks.faults.kills import INTERRUPTS, KILLS, LONG_SONG_SECONDS, Victim, kill
from benchmarks.faults.one_cache import shared_cache
from benchmarks.faults.traffic import traffic
from benchmarks.faults.writer import Writer
from benchmarks.stack import SERVICES, megabytes, temporary_stack
from blankverse import Completer
from blankverse.model.bundle import Bundle
from blankverse.model.manifest import MANIFEST
from blankverse.rpc import wire
from blankverse_services.rollout.publish import publish
from deploy.native import Stack

_ROUNDS = 2
_MOST_GROWTH = 1.1
_SLACK_MEGABYTES = 30
_CAPACITY_SECONDS = 20


def footprint(stack: Stack) -> dict[str, float]:
    """Megabytes of each service's memory, and of the files that all of them keep for a while."""
    files = [path for path in Path(stack.environment["TMPDIR"]).rglob("*") if path.is_file()]
    disk = sum(path.stat().st_size for path in files) / 1e6
    return {name: megabytes(stack, name) for name in SERVICES} | {"temporary files": disk}


def other_model(writer: Writer) -> Bundle:
    """The model in service with another default surprise, so that its lists differ."""
    folder = shutil.copytree(writer.library.bundle.path, writer.folder / "other")
    manifest = json.loads((folder / MANIFEST).read_text())
    for part in (manifest, manifest["transformer"]):
        part["ranking"]["surprise"] /= 2
    (folder / MANIFEST).write_text(json.dumps(manifest))
    library = Completer.load(folder)
    writer.libraries[library.bundle.fingerprint] = library
    return library.bundle


def half_of_capacity(writer: Writer) -> float:
    messages = list(map(wire.request_message, writer.requests))
    most = overload.capacity(
        lambda: writer.stub.Complete.future(random.choice(messages)), _CAPACITY_SECONDS
    )
    print(f"The stack answers {most:.0f} of these calls a second.")
    return most / 2


def soak(writer: Writer, seconds: float, calls_a_second: float | None) -> None:
    """No process dies in the first half, so that a leak has time to show."""
    victims, recoveries = (*KILLS, *INTERRUPTS), defaultdict[Victim, list[float]](list)
    # Each featurizer process reaches its working size with its first long song.
    enough = 3 * writer.stack.config.featurizer_processes
    for song in [writer.upload(LONG_SONG_SECONDS) for _ in range(enough)]:
        writer.waits_for(song)
    writer.waits_for(steering := writer.upload())
    other, calls_a_second = other_model(writer), calls_a_second or half_of_capacity(writer)
    footprints, began = {}, time.monotonic()

    def wait_until(share: float) -> None:
        load.run_for(began + share * seconds - time.monotonic())

    with traffic(writer, steering, calls_a_second) as load:
        for name, share in (("warm", 0.15), ("calm half", 0.5)):
            for model in (other, writer.library.bundle):
                publish(writer.stack.config, model)
                load.run_for(0.01 * seconds)
            wait_until(share)
            footprints[name] = footprint(writer.stack)
        require(load.counts.keys() <= {"completions", "uploads"}, "no call fails while all is up")
        shares = np.linspace(0.5, 1, _ROUNDS * len(victims) + 1)[1:]
        for victim, share in zip(cycle(victims), shares):
            recovery, song = kill(writer, victim)
            recoveries[victim].append(recovery)
            writer.waits_for(song)
            wait_until(share)
        footprints["end"] = footprint(writer.stack)
    print(f"{(time.monotonic() - began) / 60:.1f} minutes. No upload was lost, no reply was wrong.")
    for name, count in sorted(load.counts.items()):
        print(f"  {name:<40}{count:>8}")
    print("Seconds until a new song steers a line again:")
    for victim, each in recoveries.items():
        print(f"  {victim!s:<40}{min(each):>8.1f} to {max(each):.1f}")
    print(f"{'MB':<22}", *(f"{name:>10}" for name in footprints))
    for part in footprints["warm"]:
        print(f"  {part:<20}", *(f"{each[part]:>10.0f}" for each in footprints.values()))
    for part, warm in footprints["warm"].items():
        most = max(each[part] for each in footprints.values())
        require(most <= _MOST_GROWTH * warm + _SLACK_MEGABYTES, f"{part}: the size stays flat")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=30, help="of load and kills; default: 30")
    parser.add_argument(
        "--rate", type=float, help="completions a second; default: half of capacity"
    )
    arguments = parser.parse_args()
    if not (arguments.minutes >= 1 and (arguments.rate is None or arguments.rate > 0)):
        parser.error("Give at least 1 minute, and a rate above 0.")
    with (
        tempfile.TemporaryDirectory() as folder,
        temporary_stack(BLANKVERSE_UPLOADS_PER_MINUTE="100000") as stack,
    ):
        os.environ["BLANKVERSE_CACHE"] = f"{folder}/cache"
        writer = Writer(stack, Completer.load(), Path(folder))
        # These come first, as a killed gateway's last upload is deleted only after 15 minutes.
        for drill in (*shortages.DRILLS, shared_cache):
            drill(writer)
            print(f"{drill.__name__.replace('_', ' ')}: nothing is damaged.")
        soak(writer, 60 * arguments.minutes, arguments.rate)


if __name__ == "__main__":
    try:
        main()
    except FaultError as error:
        sys.exit(str(error))
