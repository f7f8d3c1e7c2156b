import numpy as np

import functorch_lite as fl
from tests.records import Bad, Kink, S, T, index, lookup, record


def regular(*shape):
    """Far from singular, with a positive diagonal."""
    return T(*shape, make=lambda a: a + 6 * np.eye(*shape[-2:]))


def positive_definite(*shape):
    return T(*shape, make=lambda a: a @ a.conj().mT + np.eye(shape[-1]))


def pivots(*values):
    return T.of(values, dtype="int32")


def on_hermitian(path, finish=lambda result: result):
    """Call an op that takes its input to be Hermitian, so that every direction keeps it so."""
    return lambda lib, a, **options: finish(lookup(lib, path)(a + a.mH, **options))


SINGULAR = T.of([[1.0, 2.0], [2.0, 4.0]])
NOT_SQUARE = Bad(fl.ShapeError, "square", T(2, 3))
NOT_FINITE = Bad(fl.LinAlgError, "inf or NaN", T.of([[1.0, np.nan], [0.0, 1.0]]))

# Products

record("linalg.vecdot", S(T(2, 3), T(3)), S(T(2, 3), T(2, 3), dim=0), complex=True)
record(
    "linalg.cross",
    S(T(2, 3), T(1, 3)),
    Bad(fl.ShapeError, "size 3", T(2, 3), T(2, 1)),
    Bad(fl.ShapeError, "number of dimensions", T(2, 3), T(3)),
)
record("fl.cross", S(T(3, 3), T(3, 3)), Bad(fl.ShapeError, "size 3", T(2), T(2)))
record(
    "fl.vander",
    S(T(3, constant=True), 4),  # PyTorch's backward pass raises
    S(T(2, constant=True), N=1, increasing=True),
    S(T(3, constant=True), 0),
    Bad(fl.ShapeError, "a vector", T(2, 2)),
)
record("linalg.vander", S(T(3)), S(T(), N=4), Bad(fl.ArgumentError, "at least 2", T(3), N=1))
record(
    "linalg.multi_dot",
    S([T(3, 2), T(2, 4), T(4)]),
    S([T(3), T(3, 2), T(2, 4), T(4, 1)]),
    Bad(fl.ShapeError, "tensors 1 and 2", [T(2, 2), T(2, 3), T(2, 2)]),
    Bad(fl.ArgumentError, "at least 2", [T(2, 2)]),
)
record("linalg.matrix_power", S(T(2, 2), 5), S(regular(2, 2), -2), S(T(2, 2), 0))
record("linalg.matrix_exp", S(T(2, 2)), S(T(2, 3, 3, low=-5, high=0)), NOT_SQUARE, complex=True)

# Solves

record(
    "linalg.solve_triangular",
    S(regular(3, 3), T(3, 2), upper=True),
    S(regular(2, 1, 2, 2), T(3, 1, 2), upper=False, left=False, unitriangular=True),
    Bad(fl.ShapeError, "B.mT", T(3, 3), T(2, 3), upper=True),
    complex=True,
)
record(
    "linalg.solve",
    S(T(3, 3), T(3, 2)),
    S(regular(2, 2, 2), T(2, 2)),
    S(T(3, 3), T(2, 1, 3), left=False),
    Bad(fl.LinAlgError, "singular", SINGULAR, T(2)),
    Bad(fl.ShapeError, "[3, 3]", T(3, 3), T(2)),
    Bad(fl.DTypeError, "int", index(2, 2, high=3), index(2, high=3)),
    complex=True,
)
record("linalg.solve_ex", S(regular(2, 2), T(2)))
record(
    "linalg.inv",
    S(regular(2, 2)),
    S(T(0, 0)),
    NOT_SQUARE,
    Bad(fl.LinAlgError, "singular", SINGULAR),
)
record(
    "linalg.inv_ex", S(regular(2, 2)), Bad(fl.LinAlgError, "element 2", SINGULAR, check_errors=True)
)
record("linalg.tensorinv", S(T(1, 2, 2)), Bad(fl.ShapeError, "equally many", T(2, 2, 3)))
record(
    "linalg.tensorsolve",
    S(T(2, 2, 1), T(2), dims=(0, 2)),
    Bad(fl.ShapeError, "square system", T(2, 3), T(2)),
)
record(
    "linalg.cond",
    S(regular(3, 2)),
    S(T.of([[2.0, 1.0], [0.5, -3.0]], constant=True), 1),
    Bad(fl.ShapeError, "square", T(2, 3), 1),
)
record(
    "linalg.pinv",
    S(T(3, 2)),
    S(T(2, 2, 3), atol=1e-3),
    Kink(SINGULAR, rtol=1e-4),
    NOT_FINITE,
    complex=True,
)
record("fl.pinverse", S(regular(2, 2)))
record(
    "linalg.matrix_rank",
    S(T(2, 3, 2)),
    S(SINGULAR, hermitian=True),
    S(T(2, 3, 3), atol=T.of([1.0, 2.0], constant=True)),
    S(T(3, 3), rtol=0.5),
)
record(
    "linalg.lstsq",
    S(T(3, 2), T(3)),
    S(T(3, 2), T(3, 2), driver="gels"),
    S(T(2, 2, 3), T(1, 2, 2), driver="gels"),
    Bad(fl.LinAlgError, "full rank", T.of([[1.0, 0], [2, 0]]), T(2, 1), driver="gels"),
    Bad(fl.ShapeError, "[3, 2]", T(3, 2), T(2, 2)),
)

# Determinants

record("linalg.det", S(T(3, 3)), S(T(2, 0, 0)), NOT_SQUARE, complex=True)
record("linalg.slogdet", S(T(2, 2, 2)), complex=True)
record("fl.logdet", S(regular(2, 2)), complex=True)

# Decompositions

record(
    "linalg.cholesky",
    S(positive_definite(3, 3)),
    S(positive_definite(2, 2, 2), upper=True),
    Bad(fl.LinAlgError, "order 2", T.of([[1.0, 3.0, 0.0], [3.0, 1.0, 0.0], [0.0, 0.0, 1.0]])),
    call=on_hermitian("linalg.cholesky"),
    complex=True,
)
record("linalg.cholesky_ex", S(positive_definite(2, 2)), call=on_hermitian("linalg.cholesky_ex"))
record(
    "fl.cholesky_solve",
    S(T(2, 3), regular(2, 2)),
    call=lambda lib, b, factor: lib.cholesky_solve(b, factor.triu(), upper=True),
)
record(
    "fl.cholesky_inverse",
    S(T(2, 2, make=lambda a: np.tril(a, -1) + np.diag(a.diagonal().real + 6))),
    Bad(fl.LinAlgError, "singular", T.of([[1.0, 0.0], [1.0, 0.0]])),
    call=lambda lib, factor: lib.cholesky_inverse(factor.tril()),
)
record(
    "linalg.lu",
    S(T(3, 2)),
    S(T(2, 2, 3)),
    Bad(fl.ArgumentError, "pivot", T(2, 2), pivot=False),
    complex=True,
)
record("linalg.lu_factor", S(T(3, 3)), Bad(fl.LinAlgError, "singular", SINGULAR))
record("linalg.lu_factor_ex", S(T(2, 3)))
record(
    "fl.lu_unpack",
    S(T(3, 2), pivots(3, 3)),
    Bad(fl.OutOfRangeError, "from 1 to 2", T(2, 2), pivots(0, 2)),
)
record(
    "linalg.lu_solve",
    S(regular(3, 3), pivots(3, 3, 3), T(2, 3), left=False),
    S(regular(3, 3), pivots(3, 3, 3), T(2, 3, 1)),
    Bad(fl.ShapeError, "pivots", T(3, 3), pivots(1, 2), T(3, 1)),
)
record(
    "linalg.qr",
    S(T(3, 2)),
    S(T(2, 2, 3)),
    Bad(fl.ArgumentError, "'reduced'", T(2, 2), "economic"),
    complex=True,
)


def svd_without_phases(lib, a, **options):
    u, s, vh = lib.linalg.svd(a, **options)
    u, vh = u[..., : s.shape[-1]], vh[..., : s.shape[-1], :]
    return s, u.abs(), u @ vh


def eig_in_any_order(lib, a):
    w, v = lib.linalg.eig(a)
    return (v * v.conj()) @ w**2


record(
    "linalg.svd",
    S(T(3, 2), full_matrices=False),
    S(T(2, 2, 4)),
    NOT_FINITE,
    call=svd_without_phases,
    complex=True,
)
record("linalg.svdvals", S(T(2, 3)), S(T(2, 0, 3)), complex=True)
record(
    "linalg.eigh",
    S(T(3, 3)),
    S(T(2, 2, 2), UPLO="U"),
    Bad(fl.ArgumentError, "UPLO", T(2, 2), UPLO="lower"),
    call=on_hermitian("linalg.eigh", lambda eig: (eig.eigenvalues, eig.eigenvectors.abs())),
    complex=True,
)
record("linalg.eigvalsh", S(T(3, 3)), call=on_hermitian("linalg.eigvalsh"), complex=True)
record("linalg.eig", S(T(3, 3)), NOT_FINITE, call=eig_in_any_order, complex=True)
record("linalg.eigvals", S(T(2, 2)), call=lambda lib, a: lib.linalg.eigvals(a).exp().sum())

# Matrix functions. PyTorch lacks them, so its side is built from eigh and svd.


def by_eigenvalues(ours, fn):
    def call(lib, a, *rest):
        if lib is fl:
            return ours(a, *rest)
        w, v = lib.linalg.eigh(a + a.mH)
        return (v * fn(w / 2, *rest).unsqueeze(-2)) @ v.mH

    return call


def polar(lib, a):
    if lib is fl:
        return tuple(fl.linalg.polar(a))
    u, s, vh = lib.linalg.svd(a, full_matrices=False)
    return u @ vh, (vh.mH * s.unsqueeze(-2)) @ vh


def hermitian(*shape):
    return T(*shape, make=lambda a: a + a.conj().mT)


record(
    "linalg.matrix_function",
    S(hermitian(2, 2), T()),
    S(hermitian(2, 3, 3), T()),
    call=by_eigenvalues(
        lambda a, t: fl.linalg.matrix_function(a, lambda w: (t.real * w).sin()),
        lambda w, t: (t.real * w).sin(),
    ),
    complex=True,
)
for name, samples in [("sqrt", [S(positive_definite(2, 3, 3))]), ("log", [])]:
    ours = getattr(fl.linalg, f"matrix_{name}")
    call = by_eigenvalues(ours, lambda w, name=name: getattr(w, name)())
    record(f"linalg.matrix_{name}", S(positive_definite(2, 2)), *samples, call=call, complex=True)
record("linalg.polar", S(T(3, 2)), S(T(2, 2, 2)), S(T(2, 3)), NOT_FINITE, call=polar, complex=True)
