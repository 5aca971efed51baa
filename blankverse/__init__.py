"""Words that fit the line, suit the music and are not the obvious ones."""

from blankverse.completer import Completer
from blankverse.errors import BlankverseError
from blankverse.messages import Completion
from blankverse.request import Request

__version__ = "0.2.0"
__all__ = ["BlankverseError", "Completer", "Completion", "Request"]
