import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from blankverse.model.quantization import MixedTable


@settings(max_examples=40)
@given(seed=st.integers(0, 2**31), width=st.integers(61, 130), fine_rows=st.integers(0, 12))
def test_a_mixed_table_is_nearly_exact_at_first_and_close_afterwards(seed, width, fine_rows):
    rng = np.random.default_rng(seed)
    vectors = (rng.standard_normal((10, width)) * rng.lognormal(0, 2, (10, 1))).astype(np.float32)
    table = MixedTable.from_arrays(MixedTable.quantize(vectors, fine_rows).to_arrays("t"), "t")
    rows = rng.integers(10, size=25)
    errors = np.linalg.norm(table.rows(rows) - vectors[rows], axis=1)
    limits = np.where(rows < fine_rows, 0.015, 0.18) * np.linalg.norm(vectors[rows], axis=1)
    assert table.shape == vectors.shape
    assert (errors < limits).all()
