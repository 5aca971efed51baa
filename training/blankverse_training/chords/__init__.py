"""The second paper: lyrics and chords in one space (Greer, Singla, Ma and Narayanan, 2019)."""
