"""The linear solvers: each against dense elimination, and each used where it is the cheapest."""

import numpy as np
import pytest
from scipy.sparse import csr_matrix, diags, triu

from refimpl.problems import random_mdp
from refimpl.solvers import band, elimination, linear
from refimpl.solvers.bellman import Bellman
from refimpl.solvers.elimination import Elimination
from tests.benchmarks.solver_cases import queue, replacement, slippery_grid
from tests.solvers.models import go, operator


def edges(size, *links):
    tail, head = np.array(links).T
    return csr_matrix((1 / (1 + np.bincount(tail)[tail]), (tail, head)), (size, size))


def last_actions(mdp):
    return Bellman.of(mdp).discounted(mdp.first_pair[1:] - 1)


def assert_solves(solver, moves):
    """Rows sum to at most 0.999, so errors are at most some thousand roundings."""
    rhs = np.random.default_rng(0).random(moves.shape[0])
    truth = np.linalg.solve(np.eye(len(rhs)) - moves.toarray(), rhs)
    assert solver(rhs) == pytest.approx(truth, rel=1e-11)


@pytest.fixture
def factors(monkeypatch):
    """What SuperLU has made."""
    made, splu = [], elimination.splu
    monkeypatch.setattr(elimination, "splu", lambda *a, **k: made.append(splu(*a, **k)) or made[-1])
    return made


@pytest.mark.parametrize("jumps", [[0], [-1], [1], [-1, 0, 1], [-2], [2], [-12, 0, 3], [-1, 12]])
def test_a_band_is_solved_in_no_more_room_than_lapack_needs(jumps, monkeypatch):
    chances = np.random.default_rng(1).random((len(jumps), 30)) / len(jumps)
    moves, shapes, dgbtrf = diags(chances, jumps, (30, 30), "csr"), [], band.lapack.dgbtrf

    def factor(matrix, *widths, **settings):
        made = dgbtrf(matrix, *widths, **settings)
        shapes.append((len(matrix), np.shares_memory(made[0], matrix)))
        return made

    monkeypatch.setattr(band.lapack, "dgbtrf", factor)
    assert_solves(band.band_solver(moves), moves)
    lower, upper = -min(0, *jumps), max(0, *jumps)
    assert shapes == [(lower + 2 * upper + 1, True)] * (max(lower, upper) > 1)


@pytest.mark.parametrize("direction", [1, -1])
@pytest.mark.parametrize(("successors", "widest"), [(1, 12), (7, 21)])
def test_a_band_may_be_twelve_wide_or_three_times_a_row(direction, successors, widest):
    for width in (widest, widest + 1):
        moves = [(s + direction * width if 30 < s < 70 else s) for s in range(100)]
        table = [[[(1 / successors, to, 0, False)] * successors] * 2 for to in moves]
        bellman = operator(table, 0.5)
        assert band.seems_banded(bellman) == (width == widest)
        assert bool(band.band_solver(bellman.discounted(np.arange(100) * 2))) == (width == widest)


def test_a_band_is_told_from_a_model_that_only_sometimes_jumps():
    assert band.seems_banded(Bellman.of(queue(1000)))
    assert not band.seems_banded(Bellman.of(replacement(2000)))


def test_the_sample_of_transitions_is_evenly_spread():
    """Multiples of the golden ratio leave no gap above φ² times another, at any count."""
    for count in range(2, len(band.SCATTERED) + 1):
        gaps = np.diff(np.sort(band.SCATTERED[:count]), append=1)
        assert gaps.max() / gaps.min() < 2.62


def products_taken(matrix):
    """By elimination in the matrix's own order, counted on its pattern."""
    pattern, count = matrix.toarray() != 0, 0
    for k in range(len(pattern)):
        fill = np.outer(pattern[k + 1 :, k], pattern[k, k + 1 :])
        pattern[k + 1 :, k + 1 :] |= fill
        count += fill.sum()
    return count


@pytest.mark.parametrize("successors", [1, 2, 3])
@pytest.mark.parametrize("seed", range(4))
def test_elimination_is_right_and_within_its_count_of_products(successors, seed):
    moves = last_actions(random_mdp(60, 1, successors, 0.9, seed=seed))
    solver = Elimination(moves)
    assert_solves(solver, moves)
    assert products_taken(solver.sorted) / solver.system.nnz <= solver.products


@pytest.mark.parametrize(
    ("moves", "products"),
    [
        (edges(6, (3, 0), (0, 5), (3, 5), (5, 1), (4, 3), (2, 2)), 0),
        (edges(9, *((s, (s + 1) % 9) for s in range(9))), 8),
        (edges(4, *((s, t) for s in range(4) for t in range(4))), 9 + 4 + 1),
        (edges(5, (0, 1), (1, 0), (1, 2), (1, 3), (4, 0)), 3),
        (edges(9, *((s, t) for s in range(9) for t in (0, min(s + 1, 8)))), 8),
    ],
    ids=["no cycle", "ring", "full", "a pair with exits", "all return to 0"],
)
def test_the_count_of_products_is_exact_where_the_fronts_are_full(moves, products):
    solver = Elimination(moves)
    assert products_taken(solver.sorted) == products
    assert solver.products == products / solver.system.nnz


def price(products):
    solver = Elimination(edges(2, (0, 1)))
    solver.products = products
    return solver.price


def test_the_price_has_a_floor_and_grows_in_line_with_the_products():
    thin = elimination.THIN
    assert price(0) == price(1) == elimination.LEAST_PRICE
    assert price(thin) == 2 * price(thin / 2) == elimination.FILL_PRICE * thin
    assert price(thin) < elimination.SEARCH_PRICE < price(thin + 1)
    assert price(3000) - price(2000) == pytest.approx(1000 * elimination.PRODUCT_PRICE)


def test_a_thin_system_keeps_its_order_and_a_wide_one_gets_a_better(factors):
    size = 400
    for hub in (0, size - 1):
        moves = edges(size, *(link for s in range(size) for link in ((s, hub), (hub, s))))
        solver = Elimination(moves)
        assert_solves(solver, moves)
        assert (
            (solver.products <= elimination.THIN)
            == (hub == 0)
            == (factors[-1].perm_c == np.arange(size)).all()
        )
        assert factors[-1].L.nnz + factors[-1].U.nnz <= solver.system.nnz + size  # no fill


def test_a_system_without_cycles_is_already_triangular(factors):
    solver = Elimination(moves := csr_matrix(triu(last_actions(random_mdp(60, 1, 9)), 1)))
    assert_solves(solver, moves)
    assert factors[0].U.nnz == 60


def test_a_singular_sparse_system_gives_nan():
    cycle = operator([[go((s + 100) % 200, 1)] for s in range(200)], 1)
    assert np.isnan(linear.policy_values(cycle, np.arange(200))).all()


@pytest.mark.parametrize(("size", "sparse"), [(150, False), (151, True)])
def test_up_to_150_states_are_solved_densely(size, sparse, factors):
    moves = edges(size, (0, size - 1))
    assert_solves(linear._solver(moves), moves)
    assert len(factors) == sparse


@pytest.fixture
def iterations(monkeypatch):
    runs, bicgstab = [], linear.bicgstab
    monkeypatch.setattr(linear, "bicgstab", lambda *a, **k: runs.append(1) or bicgstab(*a, **k))
    return runs


@pytest.mark.parametrize(
    ("make", "krylov", "factored"),
    [
        (lambda: random_mdp(1200, 1, 4, 0.99), 2, 0),
        (lambda: queue(1200), 0, 0),
        (lambda: slippery_grid(900, 0.999, random_costs=True), 0, 1),
    ],
    ids=["Krylov", "band", "elimination"],
)
def test_each_linear_solver_leaves_only_rounding(make, krylov, factored, factors, iterations):
    bellman = Bellman.of(make())
    policy = bellman.choices.first[1:] - 1
    v = linear.policy_values(bellman, policy)
    assert np.abs(bellman.q(v)[policy] - v).max() <= 1e-14 * np.abs(v).max()
    assert (len(iterations), len(factors)) == (krylov, factored)


def test_iteration_that_fails_is_not_tried_again(factors, iterations, monkeypatch):
    """News needs 300 steps to go round, and BiCGSTAB carries it two steps at a time."""
    monkeypatch.setattr(linear, "KRYLOV_PRICE", 0)
    moves = 1.998 * edges(300, *((s, (s + 1) % 300) for s in range(300)))
    solver = linear._solver(moves)
    assert_solves(solver, moves)
    assert_solves(solver, moves)
    assert (len(iterations), len(factors)) == (1, 1)


@pytest.mark.parametrize("scale", [0, 1e-30, 1, 1e30])
def test_iteration_copes_with_a_sparse_right_hand_side_of_any_size(scale, factors):
    moves = last_actions(random_mdp(1200, 1, 4, 0.9))
    rhs = scale * (np.arange(1200) == 7)
    x = linear._solver(moves)(rhs)
    assert np.abs(rhs + moves @ x - x).max() <= 1e-8 * scale
    assert not factors


def test_a_fixed_point_is_refined_beyond_the_iterative_solvers_tolerance():
    matrices = random_mdp(1200, 1, 4).matrices
    moves = csr_matrix(0.9 * matrices.transition)
    x = linear.fixed_point(moves, matrices.reward)
    assert np.abs(matrices.reward + moves @ x - x).max() < 1e-14
