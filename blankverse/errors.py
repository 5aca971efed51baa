"""Every error that bad input can cause. Each message names the cause and the mend."""

from typing import ClassVar


class BlankverseError(Exception):
    """The root of Blankverse's errors. `reason` is stable, for programs to match on."""

    reason: ClassVar[str] = "ERROR"


class RequestError(BlankverseError):
    """A line or an option cannot be used."""

    reason = "BAD_REQUEST"


class FileError(BlankverseError):
    """A text file cannot be read."""

    reason = "BAD_FILE"


class AudioError(BlankverseError):
    """A recording cannot be heard: it is missing, damaged, silent or past a limit."""

    reason = "BAD_AUDIO"


class BundleError(BlankverseError):
    """A model bundle is missing, damaged or from a newer release."""

    reason = "BAD_BUNDLE"


class TrainingError(BlankverseError):
    """A catalogue, a setting or a checkpoint cannot be trained or evaluated on."""

    reason = "BAD_TRAINING_INPUT"
