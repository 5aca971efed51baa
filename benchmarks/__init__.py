"""Speed, memory and robustness. Run one with `python -m benchmarks.NAME` from the checkout."""
