"""Models of a given size that never end."""

import math

import numpy as np

from refimpl.mdp import MDP
from refimpl.problems import grid, random_mdp


def random_sparse(size, seed=0):
    return random_mdp(size, 5, 5, 0.99, seed=seed)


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


def patrol(size, seed=0):
    """A slippery square that never ends, with a target and a tenth of its cells forbidden."""
    side = int(np.ceil(np.sqrt(size)))
    cells = np.random.default_rng(seed).choice(list(".X"), (side, side), p=[0.9, 0.1])
    cells[side // 3, side // 3] = "T"
    return grid("\n".join(map("".join, cells)), 0.99, boundary=-1, slip=0.2)


def battery(size):
    """Buy or sell up to two units at a price that reverts to its mean. Selling loses a tenth."""
    prices = 50
    levels = size // prices
    charge, price, trade, shock = np.indices((levels, prices, 5, 5)).reshape(4, -1)
    bought = np.clip(charge + trade - 2, 0, levels - 1) - charge
    later = np.clip(np.rint(0.9 * price + 2.45 + 2 * (shock - 2)).astype(int), 0, prices - 1)
    paid = (0.5 + price / prices) * np.where(bought > 0, bought, 0.9 * bought)
    outcomes = np.array([1, 4, 6, 4, 1])[shock] / 16, (charge + bought) * prices + later, -paid
    return MDP.from_outcomes(charge * prices + price, trade, *outcomes, False, 0.995)


def forest(size):
    """Let a stand of trees grow, at a small risk of fire, or cut it for its timber."""
    age, cut, burns = np.indices((size, 2, 2)).reshape(3, -1)
    following = np.where(cut | burns, 0, np.minimum(age + 1, size - 1))
    timber = cut * (1 - np.exp(-age / 50)) ** 3
    return MDP.from_outcomes(age, cut, np.where(burns, 0.01, 0.99), following, timber, False, 0.99)


def repair_crew(size):
    """Machines in a ring fail, sooner beside a broken one. Choose which to mend."""
    n = math.ceil(math.log2(size))
    broken, tended, event = np.indices((2**n, n, n + 1)).reshape(3, -1)
    beside = broken >> (event + 1) % n & 1
    risk = np.where(event < n, (0.3 + 0.4 * beside) / n, 0.0).reshape(-1, n + 1)
    risk[:, n] = 1 - risk.sum(axis=1)
    following = np.where(event < n, broken | 1 << event, broken & ~(1 << tended))
    lost = sum((broken >> machine & 1) * (1 + machine / n) for machine in range(n)) / n
    return MDP.from_outcomes(broken, tended, risk.ravel(), following, -lost, False, 0.99)
