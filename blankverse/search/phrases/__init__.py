"""Fills a blank with several words: a beam search proposes, and the full model rescores."""
