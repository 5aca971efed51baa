"""Prints what an extra needs, so that an image can install that before it has the source."""

import re
import sys
import tomllib
from collections.abc import Iterable, Iterator
from pathlib import Path


def expanded(requirements: Iterable[str], extras: dict[str, list[str]]) -> Iterator[str]:
    for requirement in requirements:
        if own := re.fullmatch(r"blankverse\[(.*)\]", requirement):
            for extra in own[1].split(","):
                yield from expanded(extras[extra], extras)
        else:
            yield requirement


if __name__ == "__main__":
    project = tomllib.loads(Path("pyproject.toml").read_text("utf-8"))["project"]
    wanted = [*project["dependencies"], f"blankverse[{sys.argv[1]}]"]
    print(*dict.fromkeys(expanded(wanted, project["optional-dependencies"])), sep="\n")
