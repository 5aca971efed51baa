"""Chord symbols, keys and sheets, and what a bundle knows of chords and emotion."""
