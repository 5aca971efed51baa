"""Builds the library's data on sounds: its dictionary and its rhyme scores."""
