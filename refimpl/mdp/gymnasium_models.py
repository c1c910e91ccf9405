"""The model of a Gymnasium environment, and the test that its `step` follows that model."""

import copy
import math
from collections import Counter, defaultdict
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from refimpl.errors import InputError
from refimpl.mdp.layout import FROZEN, Grid
from refimpl.mdp.model import MDP

TRIAL_STEPS = 4000
FALSE_ALARM = 1e-9  # the chance, for each outcome, that an honest environment is refused

Outcome = tuple[int, float, bool]


def read_environment(env: Any, gamma: float) -> MDP:
    if isinstance(env, str):
        raise InputError(f"give an environment, gymnasium.make({env!r}), and not its id")
    core = getattr(env, "unwrapped", env)
    name = getattr(getattr(env, "spec", None), "id", type(core).__name__)
    if not hasattr(core, "P"):
        raise InputError(f"{name} has no model: it lacks the transition table `P`")
    try:
        mdp = MDP.from_table(core.P, gamma, getattr(core, "initial_state_distrib", None))
        player = _copy(env, core)
        if not hasattr(core, "initial_state_distrib"):
            starts = [_state(mdp, player.reset(seed=seed)[0]) for seed in range(TRIAL_STEPS)]
            mdp = mdp.with_start(np.bincount(starts, minlength=mdp.n_states) / len(starts))
        for (state, action), seen in _play(player, mdp).items():
            _require_agreement(mdp, state, action, seen)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    except (AttributeError, TypeError, ValueError) as error:
        raise InputError(
            f"{name} cannot be played by Gymnasium's API ({error}); "
            "MDP.from_table(env.P, gamma) takes its table on trust"
        ) from error
    return _with_drawing(mdp, core)


def _copy(env: Any, core: Any) -> Any:
    """A copy that draws nothing. It shares the table, which is large, and any open window."""
    windows = [part for part in vars(core).values() if type(part).__module__.startswith("pygame")]
    player = copy.deepcopy(env, {id(part): part for part in (core.P, *windows)})
    getattr(player, "unwrapped", player).render_mode = None
    return player


def _play(env: Any, mdp: MDP) -> dict[tuple[int, int], Counter[Outcome]]:
    """What random actions lead to. Where the state `s` can be set, play jumps about the model."""
    rng = np.random.default_rng(0)
    core, live = getattr(env, "unwrapped", env), np.flatnonzero(mdp.reachable)
    seen: dict[tuple[int, int], Counter[Outcome]] = defaultdict(Counter)
    state, ended = _state(mdp, env.reset(seed=0)[0]), False
    jumps = isinstance(getattr(core, "s", None), Integral) and core.s == state
    for step, uniform in enumerate(rng.random(TRIAL_STEPS).tolist()):
        if ended or step % (10 if jumps else 200) == 0:
            state = _state(mdp, env.reset()[0])
            if jumps:
                state = core.s = int(live[rng.integers(len(live))])
        action = int(uniform * mdp.action_counts[state])
        observation, reward, terminated, truncated, _ = env.step(action)
        following = _state(mdp, observation)
        seen[state, action][following, float(reward), bool(terminated)] += 1
        state, ended = following, terminated or truncated
    return seen


def _state(mdp: MDP, observation: Any) -> int:
    if not isinstance(observation, Integral) or not 0 <= int(observation) < mdp.n_states:
        raise InputError(f"the observation {observation!r:.60} is not a state of `P`")
    return int(observation)


def _require_agreement(mdp: MDP, state: int, action: int, seen: Counter[Outcome]) -> None:
    pair = mdp.first_pair[state] + action
    listed: dict[Outcome, float] = defaultdict(float)
    for k in range(mdp.first_outcome[pair], mdp.first_outcome[pair + 1]):
        outcome = int(mdp.next_state[k]), float(mdp.reward[k]), bool(mdp.terminated[k])
        listed[outcome] += float(mdp.probability[k])
    trials = seen.total()
    for outcome in (*seen, *listed):
        count, probability = seen[outcome], listed.get(outcome, 0.0)
        # Hoeffding's inequality bounds the chance of a frequency this far from its probability.
        chance = 2 * math.exp(-2 * trials * (count / trials - probability) ** 2)
        if probability == 0 or chance < FALSE_ALARM:
            raise InputError(
                f"`step` disagrees with `P` at {mdp.describe(state, action)}: (next_state, reward, "
                f"terminated) = {outcome} came in {count} of {trials} tries, but `P` gives it "
                f"probability {probability:.6g}"
            )


def _with_drawing(mdp: MDP, core: Any) -> MDP:
    kind = type(core).__name__
    if kind == "FrozenLakeEnv":
        rows = tuple(row.tobytes().decode().replace(FROZEN, ".") for row in core.desc)
        return replace(mdp, grid=Grid(rows, "←↓→↑"), action_names=("left", "down", "right", "up"))
    if kind == "CliffWalkingEnv":
        grid = Grid(("." * 12,) * 3 + ("S" + "C" * 10 + "G",))
        return replace(mdp, grid=grid, action_names=("up", "right", "down", "left"))
    return mdp
