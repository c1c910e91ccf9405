"""One sweep of each build, the order of the states and the first values, against definitions."""

import subprocess
import sys
from itertools import islice
from types import SimpleNamespace

import numpy as np
import pytest

from refimpl import fast
from refimpl.problems import grid, random_mdp
from refimpl.solvers import evaluate, sweep_start, sweeps
from refimpl.solvers.bellman import Bellman
from refimpl.solvers.block_sweeps import BlockSweeps
from refimpl.solvers.ordering import CROWD, distance_to, sorted_by, spreads
from refimpl.solvers.sweep_start import good_exits, start, sweeps_of, wandering_value
from tests.benchmarks.solver_cases import slippery_grid
from tests.solvers import builds
from tests.solvers.models import go, operator, ragged, stop

build = builds.build
SIZE = 12  # so few states that many pairs can stay put


def extremes(v, before):
    return pytest.approx(((v - before).min(), (v - before).max()), abs=1e-14)


@pytest.mark.parametrize("in_place", [False, True])
def test_a_full_sweep_is_the_textbook_sweep(build, in_place):
    mdp = ragged(SIZE)
    kernel = sweeps_of(Bellman.of(mdp), np.arange(SIZE + 1) if in_place else None)
    v, policy = np.zeros(SIZE), np.full(SIZE, -1)
    for expected in islice(sweeps(mdp, in_place=in_place), 4):
        before = v.copy()
        low, high, changed = kernel.improve(v, False)
        assert v == pytest.approx(expected, abs=1e-14)
        assert (low, high) == extremes(v, before)
        assert changed == (kernel.policy != policy).sum()
        policy = kernel.policy.copy()


@pytest.mark.parametrize(("in_place", "gamma"), [(False, 0.9), (True, 0.9), (True, 1)])
def test_cheap_sweeps_are_jacobi_or_gauss_seidel(build, in_place, gamma):
    """Gauss-Seidel solves each state's own equation. At γ = 1 that might have no solution."""
    bellman, rng = Bellman.of(ragged(SIZE, gamma)), np.random.default_rng(0)
    kernel = sweeps_of(bellman, np.arange(SIZE + 1) if in_place else None)
    for times in (1, 2, 3, 4):
        kernel.improve(10 * rng.normal(size=SIZE), False)  # to adopt other pairs
        moves, reward = bellman.discounted(kernel.policy).toarray(), bellman.reward[kernel.policy]
        now = np.tril(moves, 0 if gamma < 1 else -1) * in_place
        expected = (v := rng.normal(size=SIZE)).copy()
        for _ in range(times):
            before = expected
            expected = np.linalg.solve(np.eye(SIZE) - now, reward + (moves - now) @ before)
        assert kernel.follow(v, times) == extremes(expected, before)
        assert v == pytest.approx(expected, abs=1e-13)
        assert moves.trace() > 0


def test_a_block_reads_the_new_values_of_earlier_blocks_only():
    bellman = operator([[stop(8)], [go(0)], [go(0)], [go(2)]], 0.5)
    BlockSweeps(bellman, np.array([0, 2, 4])).improve(v := np.zeros(4), False)
    assert v.tolist() == [8, 0, 4, 0]


def test_the_blocks_are_the_models_rows_in_the_models_memory():
    moves = (bellman := Bellman.of(ragged(SIZE))).transition
    blocks = [part[1] for part in BlockSweeps(bellman, np.array([0, 3, SIZE])).all_pairs]
    for part in ("data", "indices"):
        parts = [getattr(block, part) for block in blocks]
        assert np.array_equal(np.concatenate(parts), getattr(moves, part))
        assert np.shares_memory(parts[0], getattr(moves, part))


def test_only_new_pairs_are_packed_and_only_when_they_are_needed(monkeypatch):
    kernel, packed = BlockSweeps(operator([[stop(1), go(1)], [stop(8)]], 0.5), None), []
    pack, v = kernel._pack, np.zeros(2)
    monkeypatch.setattr(kernel, "_pack", lambda states: packed.append(list(states)) or pack(states))
    for _ in range(2):
        kernel.improve(v, False)
        kernel.follow(v, 1)
        kernel.follow(v, 1)
    kernel.improve(v, False)
    assert packed == [[0, 1], [0]]


def test_a_backward_sweep_carries_news_the_other_way(build):
    bellman = operator([[go(1)], [go(2)], [stop(8)]], 0.5)
    sweeps_of(bellman, np.arange(4)).improve(v := np.zeros(3), backwards=True)
    assert v.tolist() == [2, 4, 8]


def test_states_are_ordered_by_distance_to_termination():
    bellman = operator([[go(0, 1)], [go(3, 2)], [stop(3)], [go(1), go(2, 4)]], 0.5)
    distance = distance_to(bellman, bellman.ending)
    assert distance.tolist() == [3, 2, 0, 1]
    ordered, place, pairs = sorted_by(bellman, distance)
    assert (place.tolist(), pairs.tolist()) == ([3, 2, 0, 1], [2, 3, 4, 1, 0])
    assert ordered.q(np.array([10.0, 20, 40, 80])).tolist() == [3, 20, 9, 12, 41]


def test_keys_beyond_a_byte_are_sorted_too():
    bellman = operator([[stop()]] * 3, 0.5)
    assert sorted_by(bellman, np.array([256, 1, 0])).place.tolist() == [2, 1, 0]


def test_distance_counts_steps_to_the_likeliest_exit_that_can_be_entered():
    def risky(chance, to):
        return [(chance, 0, 0, True), (1 - chance, to, 0, False)]

    bellman = operator([[risky(0.25, 2)], [stop()], [risky(0.5, 0)], [go(0)]], 0.5)
    assert distance_to(bellman, bellman.ending).tolist() == [1, 3, 0, 2]
    assert not distance_to(bellman, np.array([0, 1, 0, 0])).any()  # there is no news to order by


@pytest.mark.parametrize("branches", [2, 3, 10])
def test_in_a_tree_a_crowd_spreads_by_the_number_of_branches(branches):
    """The root is the middle state. The crowd reaches its children, and itself."""
    nodes = 1200
    children = nodes + 1 + np.arange(nodes * branches).reshape(nodes, branches)
    tree = [
        [go(child) for child in row if child < 2 * nodes] or [stop()] for row in children.tolist()
    ]
    table = [[stop()]] * nodes + tree
    assert spreads(operator(table, 0.5), branches)
    assert not spreads(operator(table, 0.5), branches + 1.5 / CROWD)


def test_a_lattice_of_three_dimensions_does_not_treble_and_so_is_ordered():
    steps = [sign * 10**axis for sign in (1, -1) for axis in range(3)]
    lattice = [[go((s + step) % 1000) for step in steps] for s in range(1, 1000)]
    bellman = operator([[stop()], *lattice], 0.5)
    assert spreads(bellman, 2)
    assert not spreads(bellman, 3)
    assert start(bellman)[0].order


def test_only_a_states_own_pairs_are_within_its_reach():
    table = [[stop()] for _ in range(300)]
    table[149] = table[151] = [go(s) for s in range(300)]
    assert not spreads(operator(table, 0.5), 1)
    table[150] = [go(s) for s in range(CROWD - 1)]
    assert spreads(operator(table, 0.5), 1)


def test_the_wandering_value_is_the_median_of_the_best_steps_repeated():
    table = [[go(0, r), go(0, -99)] for r in (5, -7, 1, -3)] + [[go(0, -2), stop(-3)]]
    assert wandering_value(operator(table, 0.5)) == -3  # of 10, -14, 2, -6 and -3


@pytest.mark.parametrize(
    ("level", "good"), [(-9, [1, 1, 0.5, 0]), (-1, [0, 1, 0.5, 0]), (3, [0, 0, 0.5, 0])]
)
def test_an_exit_is_good_if_it_beats_wandering(level, good):
    """Repeated, the third pair is worth 3 / 0.75 = 4."""
    bellman = operator([[stop(-1), stop(2), [(0.5, 0, 3, True), (0.5, 0, 3, False)], go(0)]], 0.5)
    assert good_exits(bellman, level).tolist() == good
    assert good_exits(bellman, 4).tolist() == [1, 1, 0.5, 0]


@pytest.mark.parametrize(("gamma", "ending", "leak"), [(0.5, 0, 0.5), (1, 0.25, 0.25)])
def test_a_leak_that_all_pairs_share_is_used_for_a_shift(build, gamma, ending, leak):
    bellman = Bellman.of(random_mdp(400, 3, 3, gamma, termination=ending))
    run, depth = start(bellman)
    run.improve()
    assert (run.leak, depth) == (pytest.approx(leak), 20)
    assert run.v == pytest.approx(bellman.choices.largest(bellman.reward))


def test_a_model_that_spreads_is_swept_in_its_own_order(build):
    bellman = Bellman.of(ragged(2000))
    run, _ = start(bellman)
    assert (run.leak, run.order) == (None, None)
    assert (run.estimate() == wandering_value(bellman)).all()
    run.improve()
    assert (run.sweeps.policy >= 0).all()


@pytest.mark.parametrize("gamma", [0.5, 1])
def test_a_corridor_starts_from_its_goal_and_not_from_its_hole(build, gamma):
    mdp = grid("H....G", gamma, goal=0.5, hole=-2)
    run, depth = start(Bellman.of(mdp))
    distance = np.array([4, 3, 2, 1, 0, 4])  # the hole and the goal themselves are never entered
    level = 0 if gamma < 1 else evaluate(mdp, [0, 3, 3, 1, 1, 0]).v
    assert run.estimate() == pytest.approx(level - 2 * sweep_start.TILT * distance, abs=1e-15)
    assert run.estimate() == pytest.approx(level, abs=1e-3)  # too little to matter but in a tie
    assert depth == 4


def test_ties_are_broken_towards_the_goal(build):
    mdp = slippery_grid(400, 0.99, random_costs=False)
    run, _ = start(Bellman.of(mdp))
    run.improve()
    assert set((run.policy() - mdp.first_pair[:-1])[:-1]) == {1, 2}  # right and down


@pytest.mark.parametrize(("side", "blocks"), [(10, 1), (21, 2), (22, 3)])
def test_a_sweep_carries_news_one_step_a_block_or_if_compiled_all_the_way(build, side, blocks):
    size = side**2
    run, _ = start(operator([[go(s + 1)] for s in range(size - 1)] + [[stop(1)]], 0.999))
    run.improve()
    assert (run.estimate() > 0.5).sum() == (blocks if build == "scipy" else size)


COMPILED = SimpleNamespace(CompiledSweeps=lambda bellman, in_place: in_place)


def test_compiled_sweeps_go_in_place_and_strictly_by_distance(monkeypatch):
    monkeypatch.setitem(sys.modules, "refimpl.solvers.compiled_sweeps", COMPILED)
    monkeypatch.setattr(fast, "worthwhile", lambda *_: True)
    run, _ = start(operator([[go(1)], [go(2)], [stop(1)]], 0.5))
    assert (run.sweeps, run.order.place.tolist()) == (True, [2, 1, 0])


def test_a_small_job_does_not_load_numba():
    job = "import sys, refimpl as r; r.solve(r.problems.random_mdp(5000)); print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", job], capture_output=True, text=True, check=True)
    assert "refimpl.solvers.block_sweeps" in done.stdout.split()
    assert "numba" not in done.stdout.split()


@pytest.mark.parametrize("installed", [False, True])
@pytest.mark.parametrize(
    ("before", "setting", "worthwhile"),
    [(10**7 - 3, "", False), (10**7 - 2, "", True), (10**8, "", True), (0, "1", True)],
)
def test_numba_serves_from_ten_million_transitions_in_all_or_on_request(
    before, setting, worthwhile, installed, monkeypatch
):
    monkeypatch.setitem(sys.modules, "refimpl.solvers.compiled_sweeps", COMPILED)
    monkeypatch.setattr(sweep_start, "_transitions_so_far", before)
    monkeypatch.setenv("REFIMPL_FAST", setting)
    monkeypatch.setattr(fast, "available", lambda: installed)
    run, _ = start(operator([[go(1)], [go(2)], [stop(1)]], 0.5))  # two transitions go on
    assert (run.sweeps is True) == (worthwhile and installed)
