import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy import sparse

from textcat_cli.products import times


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@given(st.integers(1, 11), st.integers(1, 40), st.sampled_from([16, 64]), st.sampled_from("fd"))
def test_a_product_is_numpys(form, rows, inner, width, precision):
    random = np.random.default_rng([rows, inner])
    left = random.normal(size=(rows, inner)).astype(precision)
    left[random.random(left.shape) < 0.7] = 0
    right = random.normal(size=(width, inner)).astype(precision).T
    product = times(form(left), right)
    assert product.dtype == left.dtype
    assert product == pytest.approx(left @ right, abs=1e-5 if precision == "f" else 1e-12)
