import numpy as np
import pytest
from scipy import linalg, sparse

from textcat_cli import TextcatWarning
from textcat_cli.features import SVD, TermCounter
from textcat_cli.features.lanczos import right_singular_vectors
from textcat_cli.features.reduction import prefix


def documents(rows, columns, seed=0):
    matrix = sparse.random_array((rows, columns), density=0.03, rng=seed, format="csr")
    return sparse.csr_array(matrix @ sparse.diags_array(np.arange(1, columns + 1) ** -0.4))


def singular_values(matrix, k):
    return np.linalg.norm(matrix @ right_singular_vectors(matrix, k), axis=0)


@pytest.mark.parametrize("shape", [(600, 900), (900, 600), (40, 70)])
def test_it_is_lapacks_svd_with_fixed_signs(shape):
    matrix = documents(*shape)
    theirs = linalg.svd(matrix.toarray(), full_matrices=False)[2][:20].T
    theirs *= np.sign(theirs[np.abs(theirs).argmax(axis=0), np.arange(20)])
    assert SVD(20).fit(matrix).vectors_ == pytest.approx(theirs, abs=2e-4)


def test_a_slice_is_what_a_fresh_svd_gives():
    matrix = documents(700, 900)
    wide, fresh = SVD(60).fit(matrix), SVD(10).fit_transform(matrix)
    assert prefix(wide.project(matrix), 10) == pytest.approx(fresh, abs=5e-4)
    assert np.array_equal(wide.sliced(10).transform(matrix), prefix(wide.project(matrix), 10))


def test_every_run_gives_the_same_vectors():
    matrix = documents(500, 600)
    assert np.array_equal(SVD(10).fit(matrix).vectors_, SVD(10).fit(matrix).vectors_)


def test_k_is_capped_at_the_rank_with_one_warning():
    counts = TermCounter(min_df=1).fit_transform(["aa bb", "aa bb", "cc dd"])
    with pytest.warns(TextcatWarning, match="capped at 2") as caught:
        assert SVD(100).fit_transform(counts).shape == (3, 2)
    assert len(caught) == 1


def test_a_large_matrix_of_low_rank():
    matrix = sparse.vstack([documents(12, 9000)] * 60, format="csr")
    expected = linalg.svdvals(matrix[:12].toarray()) * 60**0.5
    assert singular_values(matrix, 30) == pytest.approx(expected, rel=1e-5)


def test_no_copy_of_a_repeated_singular_value_is_missed():
    values = np.concatenate([np.full(25, 3.0), np.linspace(2.9, 0.1, 1200)])
    matrix = sparse.csr_array(sparse.diags_array(values))
    assert singular_values(matrix, 30) == pytest.approx(values[:30], rel=1e-5)


def test_one_giant_document_does_not_hide_the_rest():
    matrix = sparse.csr_array(sparse.diags_array([3000.0, *np.ones(499)]) @ documents(500, 600))
    assert singular_values(matrix, 15) == pytest.approx(
        linalg.svdvals(matrix.toarray())[:15], rel=1e-3
    )


def test_documents_have_length_1_and_empty_ones_stay_zero():
    svd = SVD(5).fit(documents(40, 70))
    vectors = svd.transform(np.vstack([np.ones(70), np.zeros(70)]))
    assert np.linalg.norm(vectors, axis=1) == pytest.approx([1, 0])
