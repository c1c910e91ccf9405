"""The models on which the solver was tuned."""

from functools import partial

from refimpl.problems import load
from tests.benchmarks.solver_continuing import (
    battery,
    forest,
    inventory,
    patrol,
    queue,
    random_sparse,
    repair_crew,
    replacement,
    routing,
    savings,
    tandem_queues,
)
from tests.benchmarks.solver_episodic import (
    chain,
    gambler,
    maze,
    mountain_car,
    racetrack,
    random_with_exits,
    seat_pricing,
    slippery_grid,
)

SIZES = (1_000, 10_000, 100_000)

# Each family has its sizes and makes a model of a given size.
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
    "replacement, γ 0.99": (SIZES, replacement),
    "tandem queues, γ 0.99": (SIZES[:2], tandem_queues),
    "maze, γ 0.999": (SIZES, maze),
    "random with exits, γ 0.99": (SIZES, random_with_exits),
    "routing, γ 0.99": (SIZES[:2], routing),
    "savings, γ 0.96": (SIZES[:2], savings),
    "mountain car, γ 0.99": (SIZES, mountain_car),
    "seat pricing, γ 0.999": (SIZES, seat_pricing),
    "patrol, γ 0.99": (SIZES[:2], patrol),
    "racetrack, γ 0.99": (SIZES, racetrack),
    "battery, γ 0.995": (SIZES, battery),
    "forest, γ 0.99": (SIZES, forest),
    "repair crew, γ 0.99": (SIZES[:2], repair_crew),
    "gambler, γ 0.999": (SIZES[:2], gambler),
}
