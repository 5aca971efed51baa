"""Names the extra to install when a feature's packages are missing."""

from collections.abc import Iterator
from contextlib import contextmanager

from blankverse.errors import BlankverseError


@contextmanager
def needing_extra(extra: str, feature: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise BlankverseError(
            f"{feature} needs {error.name}, which the {extra} extra brings. In the checkout, run: "
            f'pip install ".[{extra}]"'
        ) from error
