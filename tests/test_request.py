"""Each option is declared once, and every interface follows that declaration."""

from importlib.metadata import version

import pytest
from msgspec.structs import asdict

from blankverse import BlankverseError, Request, __version__, cli
from blankverse.cli.options import given_options
from blankverse.errors import RequestError
from blankverse.request import FIELDS
from blankverse.rpc import wire
from blankverse.v1 import blankverse_pb2 as api

SAMPLES = {str: "01", int: 3, float: 0.25, bool: True}
EVERY_OPTION = {name: SAMPLES[field.kinds[0]] for name, field in FIELDS.items()}


def test_the_proto_has_every_field_but_the_audio_itself():
    assert {*api.CompleteRequest.DESCRIPTOR.fields_by_name} == FIELDS.keys() - {
        "audio",
        "blend",
    }


@pytest.mark.parametrize("options", [{"line": ""}, EVERY_OPTION | {"audio": None, "blend": None}])
def test_a_request_crosses_the_wire_unchanged(options):
    request = Request(**options)
    assert wire.read_request(wire.request_message(request)) == request


def test_a_zero_is_not_taken_for_an_unset_option():
    request = Request("_", song_id="a", duration=0, surprise=0, music_strength=0, blend_share=0)
    assert asdict(wire.read_request(wire.request_message(request))) == asdict(request)


def test_each_flag_sets_its_option():
    options = {name: value for name, value in EVERY_OPTION.items() if FIELDS[name].option.has_flag}
    flags = [
        "-n3" if name == "n" else f"--{name.replace('_', '-')}" + f"={value}" * (value is not True)
        for name, value in options.items()
    ]
    assert given_options(cli.parse(["complete", "___", *flags])[1]) == options


@pytest.mark.parametrize("name", FIELDS)
def test_a_value_of_the_wrong_type_is_named(name):
    with pytest.raises(RequestError, match=name.replace("_", " ")):
        Request(**{"line": "___", name: [b"a list"]})


def test_only_a_server_takes_a_song_id(shipped):
    with pytest.raises(RequestError, match="Only a server"):
        shipped.complete("___", song_id="0" * 64)


def test_none_leaves_any_option_unset():
    assert Request("___", **dict.fromkeys(set(FIELDS) - {"line"})) == Request("___")


def test_lists_give_the_words_that_text_does(shipped):
    lists = {"before": ["It was cold\n", "You left"], "after": ("So long",), "chords": ["Am", "F"]}
    lists |= {"exclude": {"pain", "hole"}, "theme": ["winter", "sea"], "style": ["sad", "folk"]}
    texts = {"before": "It was cold\nYou left", "after": "So long", "chords": "Am F"}
    texts |= {"exclude": "pain hole", "theme": "winter sea", "style": "sad, folk"}
    one, other = (shipped.complete("The ___ in my heart", **each) for each in (lists, texts))
    assert one == other


def test_an_open_file_is_read_whole_each_time(shipped, clips):
    with clips["calm"].open("rb") as file:
        assert shipped.complete("___", audio=file) == shipped.complete("___", audio=clips["calm"])
        assert shipped.tags(file, start=None) == shipped.tags(clips["calm"])
    with pytest.raises(BlankverseError, match="closed file"):
        shipped.listen(file)
    with clips["calm"].open() as file, pytest.raises(BlankverseError, match="'rb'"):
        shipped.complete("___", audio=file)


def test_the_command_and_the_package_tell_the_installed_version(capsys):
    with pytest.raises(SystemExit, match="0"):
        cli.main(["--version"])
    assert capsys.readouterr().out == f"blankverse {version('blankverse')}\n"
    assert __version__ == version("blankverse")
