"""How a drill waits, and how it says that a promise was broken."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

from blankverse.errors import BlankverseError, OverloadedError, UnavailableError
from blankverse.messages import Completion, Suggestion

_SCORE_TOLERANCE = 0.001


class FaultError(Exception):
    """The product broke a promise."""


def require(kept: object, promise: str) -> None:
    if not kept:
        raise FaultError(f"Broken: {promise}.")


def eventually[Result](
    check: Callable[[], Result], promise: str = "it happens in time", seconds: float = 90
) -> Result:
    """The first true result. Meanwhile a server may be down or busy."""
    give_up, pause = time.monotonic() + seconds, 0.02
    while True:
        with suppress(UnavailableError, OverloadedError):
            if result := check():
                return result
        require(time.monotonic() < give_up, promise)
        time.sleep(pause := min(1.5 * pause, 0.25))


@contextmanager
def refused(error: type[BlankverseError], promise: str) -> Iterator[None]:
    with suppress(error):
        yield
        require(False, promise)


def is_same(reply: Completion, expected: Completion) -> bool:
    """Whether a reply has the expected words in their order, with their scores."""
    if (reply.model, len(reply.blanks)) != (expected.model, len(expected.blanks)):
        return False
    pairs = zip(reply.blanks, expected.blanks, strict=True)
    return all(same_suggestions(found.suggestions, exact.suggestions) for found, exact in pairs)


def same_suggestions(found: Sequence[Suggestion], expected: Sequence[Suggestion]) -> bool:
    """Backends round differently, so only words whose scores tie may change places."""
    if len(found) != len(expected):
        return False
    scores = {each.word: each.score for each in expected}
    return all(
        abs(each.score - exact.score) < _SCORE_TOLERANCE
        and abs(each.score - scores.get(each.word, expected[-1].score)) < _SCORE_TOLERANCE
        for each, exact in zip(found, expected, strict=True)
    )
