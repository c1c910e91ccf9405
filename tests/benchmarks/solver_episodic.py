"""Models of a given size in which episodes end."""

import math
from dataclasses import replace

import numpy as np

from refimpl.mdp import MDP
from refimpl.mdp.arrays import owners
from refimpl.problems import grid
from tests.benchmarks.solver_continuing import random_sparse


def slippery_grid(size, gamma, random_costs, seed=0):
    """A square with its goal in a corner. Moves veer with probability 0.2 and cost about 1."""
    side = int(np.ceil(np.sqrt(size)))
    rows = ["." * side] * (side - 1) + ["." * (side - 1) + "G"]
    mdp = grid("\n".join(rows), gamma, step=-1, goal=-1, slip=0.2)
    if not random_costs:
        return mdp
    costs = np.random.default_rng(seed).uniform(0.5, 1.5, mdp.n_pairs)
    return replace(mdp, reward=mdp.reward * costs[owners(mdp.first_outcome)])


def chain(size):
    """Go left or right, the wrong way one time in five. The ends pay 0.1 and 1, and terminate."""
    state, action, slips = np.indices((size, 2, 2)).reshape(3, -1)
    to = state + np.where(action != slips, 1, -1)
    reward = 0.1 * (to < 0) + 1.0 * (to == size)
    chance, following = np.where(slips, 0.2, 0.8), np.clip(to, 0, size - 1)
    return MDP.from_outcomes(state, action, chance, following, reward, to != following, 0.999)


def maze(size, seed=0):
    """A slippery square, a fifth of it walls and a hundredth holes, with a goal in the middle."""
    side = int(np.ceil(np.sqrt(size)))
    cells = np.random.default_rng(seed).choice(list(".#H"), (side, side), p=[0.79, 0.2, 0.01])
    cells[side // 2, side // 2] = "G"
    return grid("\n".join(map("".join, cells)), 0.999, hole=-1, slip=0.2)


def random_with_exits(size, seed=0):
    """Every step costs, and entering one state in a hundred ends the episode."""
    mdp = random_sparse(size, seed)
    return replace(mdp, reward=-mdp.reward, terminated=mdp.next_state % 100 == 0)


def mountain_car(size):
    """Sutton and Barto's Example 10.1 on a lattice, with a move shared among four corners."""
    side = int(np.ceil(np.sqrt(size)))
    x, v, push, right, up = np.indices((side, side, 3, 2, 2)).reshape(5, -1)
    position, speed = -1.2 + 1.7 * x / (side - 1), -0.07 + 0.14 * v / (side - 1)
    speed = np.clip(speed + 0.001 * (push - 1) - 0.0025 * np.cos(3 * position), -0.07, 0.07)
    position = position + speed
    speed[position < -1.2] = 0
    cell = np.clip([(position + 1.2) / 1.7, (speed + 0.07) / 0.14], 0, 1) * (side - 1)
    corner = np.minimum(cell.astype(int), side - 2) + np.array([right, up])
    outcomes = (1 - np.abs(cell - corner)).prod(axis=0), corner[0] * side + corner[1], -1
    return MDP.from_outcomes(x * side + v, push, *outcomes, position >= 0.5, 0.99)


def seat_pricing(size):
    """Each day until departure, set one of five prices. A dearer seat is less likely to sell."""
    seats = math.isqrt(size // 10)
    days = size // seats
    day, left, price, sells = np.indices((days, seats, 5, 2)).reshape(4, -1)
    demand = 0.3 * np.exp(-price / 2)
    following = np.minimum(day + 1, days - 1) * seats + np.maximum(left - sells, 0)
    outcomes = np.where(sells, demand, 1 - demand), following, sells * (1 + price / 2)
    over = (day == days - 1) | (sells > left)
    return MDP.from_outcomes(day * seats + left, price, *outcomes, over, 0.999)


def racetrack(size):
    """After Sutton and Barto's Exercise 5.12: a right turn, and a crash goes back to the start."""
    side = math.ceil(math.sqrt(size / 25))
    x, y, vx, vy, action, fails = np.indices((side, side, 5, 5, 9, 2)).reshape(6, -1)
    to_vx = np.clip(vx + (1 - fails) * (action // 3 - 1), 0, 4)
    to_vy = np.clip(vy + (1 - fails) * (action % 3 - 1), 0, 4)
    to_x, to_y = x + to_vx, y + to_vy
    crashed = (to_y >= side) | ((to_x > side // 3) & (to_y < 2 * side // 3))
    finished = ~crashed & (to_x >= side)
    following = np.where(crashed | finished, 0, ((to_x * side + to_y) * 5 + to_vx) * 5 + to_vy)
    outcomes = np.where(fails, 0.1, 0.9), following, -1, finished
    return MDP.from_outcomes(((x * side + y) * 5 + vx) * 5 + vy, action, *outcomes, 0.99)


def gambler(size):
    """Sutton and Barto's Example 4.3, with stakes of at most 50."""
    capital, stake, wins = np.indices((size, 50, 2)).reshape(3, -1)
    allowed = stake <= np.minimum(capital, size - 1 - capital)
    to = capital + (stake + 1) * (2 * wins - 1)
    following = np.clip(to, 0, size - 1)
    table = capital, stake, np.where(wins, 0.4, 0.6), following, 1.0 * (to == size), to != following
    return MDP.from_outcomes(*(column[allowed] for column in table), 0.999)
