"""Offline jobs: from a catalogue of songs to a bundle, and its scores."""
