"""Models that were first timed after the solver's tuning had ended."""

import math

import numpy as np

from refimpl.mdp import MDP
from tests.benchmarks.solver_cases import SIZES


def job_search(size):
    """Offers wander from day to day. Take the wage until the job ends, or draw the dole."""
    wages = size // 2
    employed, wage, accepts, shock = np.indices((2, wages, 2, 9)).reshape(4, -1)
    works = employed | accepts
    offer = np.clip(np.rint(0.9 * wage + wages * (0.05 + 0.03 * (shock - 4))), 0, wages - 1)
    following = np.where(works, wage + wages * (shock > 0), offer).astype(int)
    keeping = np.where(shock > 0, 0.95 / 8, 0.05)
    chance = np.where(works, keeping, np.array([math.comb(8, k) / 256 for k in range(9)])[shock])
    pay = np.where(works, 0.5 + wage / wages, 0.7)
    return MDP.from_outcomes(employed * wages + wage, accepts, chance, following, pay, False, 0.98)


def fishery(size):
    """Catch up to 45% of a stock that regrows logistically, in good years and bad."""
    stock, effort, year = np.indices((size, 10, 5)).reshape(3, -1)
    share = (stock + 1) / size
    left = share * (1 - effort / 20)
    grown = left + (0.2 + 0.1 * year) * left * (1 - left)
    following = np.clip(np.rint(grown * size).astype(int) - 1, 0, size - 1)
    profit = share - left - 0.002 * effort
    return MDP.from_outcomes(stock, effort, 0.2, following, profit, False, 0.95)


def pursuit(size):
    """A hunter steps towards prey that moves at random, both in a walled square."""
    side = math.ceil(size**0.25)
    x, y, prey_x, prey_y, move, flight = np.indices((side,) * 4 + (5, 5)).reshape(6, -1)
    across, along = np.array([[0, 1, -1, 0, 0], [0, 0, 0, 1, -1]])
    steps = across[move], along[move], across[flight], along[flight]
    before = np.array([x, y, prey_x, prey_y])
    after = np.clip(before + np.array(steps), 0, side - 1)
    state, following = (np.ravel_multi_index(tuple(at), (side,) * 4) for at in (before, after))
    caught = (after[:2] == after[2:]).all(axis=0)
    return MDP.from_outcomes(state, move, 0.2, following, -1, caught, 0.99)


def pig(size):
    """The dice game, alone: roll on, and lose the turn's points on a 1, or bank them."""
    goal = math.ceil(math.sqrt(size))
    banked, turn, holds, die = np.indices((goal, goal, 2, 6)).reshape(4, -1)
    over = (holds == 1) | (die == 0)
    kept, at_stake = banked + holds * turn, np.where(over, 0, turn + die + 1)
    won = kept + at_stake >= goal
    following = np.where(won, 0, kept * goal + at_stake)
    return MDP.from_outcomes(banked * goal + turn, holds, 1 / 6, following, -1.0 * over, won, 0.99)


HELD_OUT = {
    "job search, γ 0.98": (SIZES, job_search),
    "fishery, γ 0.95": (SIZES, fishery),
    "pursuit, γ 0.99": (SIZES, pursuit),
    "pig, γ 0.99": (SIZES, pig),
}
