"""Waits for a part of the stack that is starting, restarting or busy."""

import logging
from collections.abc import Callable

import tenacity

from blankverse.errors import OverloadedError, UnavailableError

log = logging.getLogger(__name__)


_PAUSE_SECONDS = 0.2
_LOG_EVERY_ATTEMPTS = 75


def retry[Result](step: Callable[[], Result], seconds: float = 90) -> Result:
    """Call `step` until it is not refused, and raise its last error after that many seconds."""
    return tenacity.Retrying(
        stop=tenacity.stop_after_delay(seconds),
        wait=tenacity.wait_fixed(_PAUSE_SECONDS),
        retry=tenacity.retry_if_exception_type((UnavailableError, OverloadedError)),
        before_sleep=_log_long_wait,
        reraise=True,
    )(step)


def poll(check: Callable[[], object], seconds: float, pause: float = _PAUSE_SECONDS) -> bool:
    """Call `check` until its result is true. Return False if that many seconds pass first."""
    polling = tenacity.Retrying(
        stop=tenacity.stop_after_delay(seconds),
        wait=tenacity.wait_fixed(pause),
        retry=tenacity.retry_if_not_result(bool),
        retry_error_callback=lambda _: False,
    )
    return bool(polling(check))


def _log_long_wait(state: tenacity.RetryCallState) -> None:
    if state.outcome and state.attempt_number % _LOG_EVERY_ATTEMPTS == 0:
        log.info("Still waiting: %s", state.outcome.exception())
