"""Tells a flood from a burst. A burst should wait its turn, but a flood's queue never empties."""

import time

_EXCESS_REFUSALS = 16
_BURST_SECONDS = 0.1
"""The refusals of one burst that is too large for the queue all come within this time."""
_QUIET_SECONDS, _LONGEST_SECONDS = 1.0, 30.0
"""A flood ends after so long without a refusal. It also lapses, because callers who call again as
soon as they are refused would otherwise keep it up, though all of them would fit in the queue."""


class FloodDetector:
    """There is a flood while more calls are refused than answered, for longer than a burst."""

    def __init__(self) -> None:
        self._excess, self._began_at, self._refused_at = 0, 0.0, 0.0

    @property
    def is_flooded(self) -> bool:
        self._lapse()
        is_lasting = self._refused_at - self._began_at > _BURST_SECONDS
        return is_lasting and self._excess >= _EXCESS_REFUSALS

    def answered(self) -> None:
        self._excess = max(0, self._excess - 1)

    def refused(self) -> None:
        self._lapse()
        self._refused_at = time.monotonic()
        if not self._excess:
            self._began_at = self._refused_at
        self._excess = min(self._excess + 1, 4 * _EXCESS_REFUSALS)

    def _lapse(self) -> None:
        ends_at = min(self._refused_at + _QUIET_SECONDS, self._began_at + _LONGEST_SECONDS)
        if time.monotonic() > ends_at:
            self._excess = 0
