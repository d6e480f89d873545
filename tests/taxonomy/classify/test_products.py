import numpy as np
import pytest
from scipy import sparse

from taxonomy.arrays import entry_rows
from taxonomy.classify.products import dense_product, product_at


@pytest.mark.parametrize("seed", range(5))
def test_compiled_products_agree_with_numpy(seed):
    chance = np.random.default_rng(seed)
    rows, inner, columns = chance.integers(1, 30, 3)
    shapes = (rows, inner), (inner, columns), (rows, columns)
    left, right, places = (chance.random(shape, np.float32) * (chance.random(shape) < 0.2) for shape in shapes)
    expected, places = left @ right, sparse.csr_array(places)
    left, right = sparse.csr_array(left), sparse.csr_array(right)

    assert np.allclose(dense_product(left, right), expected)
    assert np.allclose(product_at(left, right, places), expected[entry_rows(places), places.indices])
