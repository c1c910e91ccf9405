"""Whole solves of the models that are large enough to be swept, with and without numba."""

from itertools import islice

import numpy as np
import pytest

from refimpl.errors import InputError
from refimpl.mdp import MDP
from refimpl.problems import random_mdp, random_walk
from refimpl.solvers import automatic, evaluate, linear, policy_iteration, solve, sweeping, sweeps
from refimpl.solvers.bellman import Bellman
from tests.benchmarks import solver_cases as cases
from tests.solvers import builds
from tests.solvers.models import go, ragged

build = builds.build


@pytest.fixture
def work(monkeypatch):
    """The run of sweeps that `solve` makes, and how often policy iteration takes over."""
    spent, start, improve = {"linear": 0}, sweeping.start, automatic.improve

    def started(bellman):
        spent["run"], depth = start(bellman)
        return spent["run"], depth

    def counted(*arguments, **settings):
        spent["linear"] += 1
        return improve(*arguments, **settings)

    monkeypatch.setattr(sweeping, "start", started)
    monkeypatch.setattr(automatic, "improve", counted)
    return spent


CASES = {
    "random": lambda: random_mdp(400, 5, 5, 0.99),
    "random, evenly ending": lambda: random_mdp(400, 3, 3, 0.99, termination=0.01),
    "random with exits": lambda: cases.random_with_exits(400),
    "myopic": lambda: random_mdp(400, gamma=0),
    "all ending": lambda: random_mdp(400, termination=1),
    "ragged": lambda: ragged(400, 0.99),
    "ragged, continuing": lambda: ragged(400, ending=0),
    "grid with ties": lambda: cases.slippery_grid(900, 0.999, random_costs=False),
    "grid with cheap loops": lambda: cases.slippery_grid(900, 0.99, random_costs=True),
    "maze": lambda: cases.maze(900),
    "tandem queues": lambda: cases.tandem_queues(400),
    "replacement": lambda: cases.replacement(400),
    "queue": lambda: cases.queue(400),
    "inventory": lambda: cases.inventory(200),
    "chain": lambda: cases.chain(300),
}


@pytest.mark.parametrize("case", CASES)
def test_sweeps_alone_reach_the_answer_of_policy_iteration(case, build, work):
    """In a tenth of the sweeps that value iteration may need at γ = 0.99: 0.99^2520 = 1e-11."""
    mdp = CASES[case]()
    solution, truth = solve(mdp), policy_iteration(mdp)
    assert solution.error_bound <= 1e-9
    difference = np.abs(solution.q[mdp.available] - truth.q[mdp.available]).max()
    assert difference <= solution.error_bound + truth.error_bound
    kernel = type(work["run"].sweeps).__name__
    assert kernel == {"scipy": "BlockSweeps", "numba": "CompiledSweeps"}[build]
    assert work["linear"] == 0
    assert work["run"].done <= 252


@pytest.mark.parametrize("mdp", [cases.queue(400), cases.slippery_grid(400, 1, False)])
def test_values_that_sweeps_go_on_from_are_not_refined(mdp, monkeypatch):
    """Refinement is a second use of the factors, and the next sweep would undo it."""
    uses, solver = [], linear._solver

    def counted(moves):
        uses.append(0)
        return lambda rhs: uses.append(uses.pop() + 1) or solver(moves)(rhs)

    monkeypatch.setattr(linear, "_solver", counted)
    next(sweeping.modified_policy_iteration(Bellman.of(mdp), 1e-9))
    assert uses[-1] == 1


def test_exploration_and_evaluation_on_a_large_model(build):
    mdp = ragged(400)
    solution = solve(mdp, 0.2)
    policy = 0.8 * mdp.policy_matrix(solution.policy) + 0.2 * mdp.uniform_policy()
    *_, truth = islice(sweeps(mdp, policy), 700)  # 0.95^700 · 20 < 1e-14
    assert np.abs(solution.v - truth).max() <= 1e-9
    assert np.abs(evaluate(mdp, policy).v - truth).max() <= 1e-9


@pytest.mark.parametrize("eliminating", [True, False])
def test_linear_solves_take_over_from_slow_sweeps(build, work, eliminating, monkeypatch):
    """Shuffled, the walk forms no band. Policy iteration is the last resort."""
    if not eliminating:
        monkeypatch.setattr(sweeping, "PATIENCE", 0)
        monkeypatch.setattr(sweeping, "LEAST_PRICE", np.inf)
    mdp = random_walk(299, gamma=0.999999)
    name = np.random.default_rng(0).permutation(301)
    state = name[np.repeat(np.arange(301), np.diff(mdp.first_outcome))]
    outcomes = mdp.probability, name[mdp.next_state], mdp.reward, mdp.terminated
    solution = solve(MDP.from_outcomes(state, 0, *outcomes, mdp.gamma), tolerance=1e-9)
    # v(s) = γ (v(s - 1) + v(s + 1)) / 2 is solved by sinh; the last step is not discounted.
    rate = np.arccosh(1 / mdp.gamma)
    truth = np.sinh(rate * np.arange(1, 300)) / np.sinh(rate * 300) / mdp.gamma
    assert np.abs(solution.v[name[1:-1]] - truth).max() <= 1e-9
    assert work["linear"] == (not eliminating)


def test_sweeps_find_the_policy_of_an_undiscounted_model_for_few_linear_solves(build, monkeypatch):
    mdp, solves, solver = cases.slippery_grid(900, 1, random_costs=False), [], linear._solver
    truth = policy_iteration(mdp)
    monkeypatch.setattr(linear, "_solver", lambda moves: solves.append(1) or solver(moves))
    solution = solve(mdp)
    assert np.abs(solution.v - truth.v).max() <= solution.error_bound + truth.error_bound < 2e-9
    assert len(solves) <= 7  # three to start, one for the policy and one for the bound, or so


def test_a_large_model_with_a_gainful_cycle_is_refused(build):
    table = cases.slippery_grid(400, 1, random_costs=False).to_table()
    table[7][2] = go(7, 1e-3)
    with pytest.raises(InputError, match=r"state 7, action 2: .* cycle"):
        solve(MDP.from_table(table, 1))
