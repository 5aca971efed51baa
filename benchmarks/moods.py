"""How many of the first ten words differ between two recordings, over some open lines."""

import argparse
from pathlib import Path

from blankverse import Completer

_TOP = 10
_LINES = """
    The ___ in my heart | You give me ___ | I can feel the ___ | All I want is ___
    We were born to ___ | Take me to the ___ | I dream of ___ | There's ___ in your eyes
    Tonight we ___ | My love is like a ___ | I'm so ___ without you | Here comes the ___
    She walks through the ___ | Nothing left but ___ | I ___ your name | The world is full of ___
    Under a ___ sky | Bring me your ___ | I am the ___ | We ___ until the morning
"""
LINES = [line.strip() for row in _LINES.strip().splitlines() for line in row.split("|")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recordings", nargs=2, type=Path)
    parser.add_argument("--model")
    arguments = parser.parse_args()
    completer, differing = Completer.load(arguments.model), 0
    for line in LINES:
        lists = [
            completer.complete(line, _TOP, audio=a).blanks[0].words for a in arguments.recordings
        ]
        differing += len(set(lists[0]) - set(lists[1]))
        print(line, *(", ".join(words) for words in lists), sep="\n    ")
    print(f"On average, {differing / len(LINES):.1f} of {_TOP} words differ.")


if __name__ == "__main__":
    main()
