"""The models on which the solvers are timed."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from refimpl.mdp import MDP
from refimpl.mdp.arrays import owners
from refimpl.problems import grid, load, random_mdp

SIZES = (1_000, 10_000, 100_000)


def random_sparse(size, seed=0):
    return random_mdp(size, 5, 5, 0.99, seed=seed)


def slippery_grid(size, gamma, random_costs, seed=0):
    """A square with its goal in a corner. Moves veer with probability 0.2 and cost about 1."""
    side = int(np.ceil(np.sqrt(size)))
    rows = ["." * side] * (side - 1) + ["." * (side - 1) + "G"]
    mdp = grid("\n".join(rows), gamma, step=-1, goal=-1, slip=0.2)
    if not random_costs:
        return mdp
    costs = np.random.default_rng(seed).uniform(0.5, 1.5, mdp.n_pairs)
    return replace(mdp, reward=mdp.reward * costs[owners(mdp.first_outcome)])


def queue(size):
    """Choose one of four service rates. Speed costs its square, and a full queue costs 10."""
    length, rate, event = np.indices((size, 4, 3)).reshape(3, -1)
    service = 0.15 * (rate + 1)
    chance = np.choose(event, [0.35, service, 0.65 - service])
    following = np.clip(length + np.array([1, -1, 0])[event], 0, size - 1)
    cost = 10 * np.sqrt(length / size) + service**2
    return MDP.from_outcomes(length, rate, chance, following, -cost, False, 0.99)


def inventory(size):
    """Order 0, 5, ..., 45 units against a binomial demand of up to 20. Lost sales are lost."""
    stock, order, demand = np.indices((size, 10, 21)).reshape(3, -1)
    held = np.minimum(stock + 5 * order, size - 1)
    sold = np.minimum(held, demand)
    chance = np.array([math.comb(20, k) / 2**20 for k in range(21)])[demand]
    profit = 0.2 * sold - 0.5 * order - 0.5 * (order > 0) - held / size
    return MDP.from_outcomes(stock, order, chance, held - sold, profit, False, 0.99)


def chain(size):
    """Go left or right, the wrong way one time in five. The ends pay 0.1 and 1, and terminate."""
    state, action, slips = np.indices((size, 2, 2)).reshape(3, -1)
    to = state + np.where(action != slips, 1, -1)
    reward = 0.1 * (to < 0) + 1.0 * (to == size)
    chance, following = np.where(slips, 0.2, 0.8), np.clip(to, 0, size - 1)
    return MDP.from_outcomes(state, action, chance, following, reward, to != following, 0.999)


def replacement(size):
    """A machine wears by up to 2% a step, and costs more as it does. Keep it, or renew it."""
    wear, renew, damage = np.indices((size, 2, 5)).reshape(3, -1)
    following = np.minimum(np.where(renew, 0, wear) + damage * (size // 200) + 1, size - 1)
    cost = np.where(renew, 10, wear / size)
    return MDP.from_outcomes(wear, renew, 0.2, following, -cost, False, 0.99)


def tandem_queues(size):
    """One server attends to the first queue, which feeds the second, or to the second."""
    side = int(np.ceil(np.sqrt(size)))
    first, second, post, event = np.indices((side, side, 2, 3)).reshape(4, -1)
    passed = (event == 1) & (post == 0) & (first > 0) & (second < side - 1)
    served = (event == 1) & (post == 1) & (second > 0)
    waiting = np.minimum(first + (event == 0), side - 1) - passed
    following = waiting * side + second + passed - served
    chance, cost = np.choose(event, [0.25, 0.6, 0.15]), (first + 2 * second) / side
    return MDP.from_outcomes(first * side + second, post, chance, following, -cost, False, 0.99)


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


def routing(size):
    """Send each arrival to a quick server's queue or a slow one's. Every waiting job costs."""
    side = int(np.ceil(np.sqrt(size)))
    quick, slow, choice, event = np.indices((side, side, 2, 3)).reshape(4, -1)
    to_quick = np.clip(quick + (event == 0) * (choice == 0) - (event == 1), 0, side - 1)
    to_slow = np.clip(slow + (event == 0) * (choice == 1) - (event == 2), 0, side - 1)
    outcomes = (
        np.choose(event, [0.45, 0.35, 0.2]),
        to_quick * side + to_slow,
        -(quick + slow) / side,
    )
    return MDP.from_outcomes(quick * side + slow, choice, *outcomes, False, 0.99)


def savings(size):
    """Income wanders over five levels. Move wealth by up to ten steps, and consume the rest."""
    levels = size // 5
    wealth, income, move, shock = np.indices((levels, 5, 21, 3)).reshape(4, -1)
    kept = np.clip(wealth + move - 10, 0, levels - 1)
    consumed = 0.6 + 0.2 * income + 0.05 * (1.03 * wealth - kept)
    outcomes = np.choose(shock, [0.1, 0.8, 0.1]), kept * 5 + np.clip(income + shock - 1, 0, 4)
    return MDP.from_outcomes(wealth * 5 + income, move, *outcomes, np.log(consumed), False, 0.96)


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


def patrol(size, seed=0):
    """A slippery square that never ends, with a target and a tenth of its cells forbidden."""
    side = int(np.ceil(np.sqrt(size)))
    cells = np.random.default_rng(seed).choice(list(".X"), (side, side), p=[0.9, 0.1])
    cells[side // 3, side // 3] = "T"
    return grid("\n".join(map("".join, cells)), 0.99, boundary=-1, slip=0.2)


# The solver was tuned on these. Each family has its sizes and makes a model of a given size.
TUNED = {
    "random, γ 0.99": (SIZES, random_sparse),
    **{
        f"grid, {costs} costs, γ {gamma}": (
            SIZES,
            partial(slippery_grid, gamma=gamma, random_costs=costs == "random"),
        )
        for gamma in (0.99, 0.999)
        for costs in ("random", "equal")
    },
    "Taxi, γ 0.99": ((500,), lambda size: load("Taxi-v4", 0.99)),
    "queue, γ 0.99": (SIZES, queue),
    "inventory, γ 0.99": (SIZES[:2], inventory),
    "chain, γ 0.999": (SIZES[:2], chain),
}
# These were first timed after the tuning had ended.
HELD_OUT = {
    "replacement, γ 0.99": (SIZES, replacement),
    "tandem queues, γ 0.99": (SIZES[:2], tandem_queues),
    "maze, γ 0.999": (SIZES, maze),
    "random with exits, γ 0.99": (SIZES, random_with_exits),
    "routing, γ 0.99": (SIZES[:2], routing),
    "savings, γ 0.96": (SIZES[:2], savings),
    "mountain car, γ 0.99": (SIZES, mountain_car),
    "seat pricing, γ 0.999": (SIZES, seat_pricing),
    "patrol, γ 0.99": (SIZES[:2], patrol),
}
