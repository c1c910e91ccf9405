"""Brings a Gymnasium environment to the ends of episodes that a short run would not reach."""

from collections import deque
from dataclasses import dataclass, field
from random import Random
from typing import Any

import gymnasium
from gymnasium.wrappers import TimeLimit

from refimpl.runner.watch.loops import WRITES, Loops

PATIENCE = 150  # steps without a termination, after which one is sought
SEARCH = 4000  # steps in one search
SEARCHES = 8
SPARE = 0.25  # of a search, for one that is made before anything has been learned
CUT_AFTER = 300  # steps that are left alone, so that a loop's own cap can show
CUT_CHANCE = 0.01


@dataclass
class Edges:
    """Whatever it returns, some environment with the same terminal states and limit could have."""

    loops: Loops
    random: Random
    familiar_ends: bool = False  # a termination names a state that the program has acted in
    unended: int = 0
    searches: float = 0
    recent: deque[Any] = field(default_factory=lambda: deque(maxlen=3))

    def install(self) -> None:
        make, limited = gymnasium.make, TimeLimit.step

        def made(*args: Any, **kwargs: Any) -> Any:
            env = make(*args, **kwargs)
            inner, step = env.unwrapped, env.unwrapped.step
            if type(inner).__module__.startswith("gymnasium.envs."):
                vars(inner)["step"] = lambda action: self._hastened(inner, step, action)
            return env

        vars(gymnasium)["make"] = made
        setattr(TimeLimit, "step", lambda env, action: self._cut(env, limited(env, action)))  # noqa: B010

    def _hastened(self, env: Any, step: Any, action: Any) -> Any:
        """Now and then, play on unseen until the episode terminates, and give that outcome."""
        outcome = step(action)
        self.unended = 0 if outcome[2] else self.unended + 1
        if self.unended > PATIENCE and self.searches < SEARCHES and hasattr(env.action_space, "n"):
            learning = bool(self.loops.seen.learned)  # a demonstration may come first
            self.unended, self.searches = 0, self.searches + (1 if learning else SPARE)
            # A car needs the same push for many steps before it gets anywhere.
            change = 0.05 if isinstance(env.observation_space, gymnasium.spaces.Box) else 1
            for _ in range(SEARCH):
                if self.random.random() < change:
                    action = self.random.randrange(env.action_space.n)
                if (outcome := step(action))[2]:
                    self.loops.seen.meddling["hastened"] = True
                    break
        return outcome

    def _cut(self, env: Any, outcome: Any) -> Any:
        """Now and then, let the time limit strike early, unless the loop has a lower cap."""
        state, reward, terminated, truncated, info = outcome
        if terminated and isinstance(env.observation_space, gymnasium.spaces.Box):
            self.loops.seen.meddling["continuous"] = True
        if terminated and self.familiar_ends and self.recent:
            self.loops.seen.meddling["familiar"] = True
            return self.recent[-1], *outcome[1:]
        self.recent.append(state)
        loop, _ = self.loops.position()
        capped = (
            loop is not None and (loop.length or env._max_episode_steps) < env._max_episode_steps
        )
        seen = self.loops.seen
        late = max(len(seen.steps), seen.written / WRITES) > CUT_AFTER
        first = "cut" not in seen.meddling  # is not left to chance, as a run with traces is short
        due = late and (self.random.random() < CUT_CHANCE or first)
        if due and not (terminated or truncated or capped) and env._elapsed_steps > 2:
            seen.meddling["cut"] = env._max_episode_steps
            if isinstance(env.observation_space, gymnasium.spaces.Box):
                state = self.recent[0]  # one whose row is known, as the program has acted in it
            return state, reward, False, True, info
        return outcome
