"""The one loop that feeds every learner."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

from refimpl.learners.base import NO_ACTION, Learner
from refimpl.learners.recorder import Recorder
from refimpl.mdp.simulator import Draws
from refimpl.policies import Policy

BETWEEN_EPISODES = -1


class World(Protocol):
    def reset(self, draws: Draws) -> int: ...

    def step(self, state: int, action: int, draws: Draws) -> tuple[int, float, bool, bool]: ...


@dataclass
class Sampler:
    """A policy acts in a world, and a learner watches. It can be stopped and resumed."""

    learner: Learner | Recorder
    policy: Policy
    world: World
    first_pair: Sequence[int]
    random_first_action: bool
    state: int = field(init=False, default=BETWEEN_EPISODES)
    action: int = field(init=False, default=NO_ACTION)
    steps: int = field(init=False, default=0)
    episodes: int = field(init=False, default=0)

    def run(self, steps: int, last_step: int, last_episode: int, draws: Draws) -> None:
        """Take `steps` more steps, or stop when episode number `last_episode` ends.

        Step number `last_step` counts as truncated, so that no update is left waiting.
        """
        learner, policy, world, first = self.learner, self.policy, self.world, self.first_pair
        table, looks_ahead = learner.table, learner.needs_next_action
        state, action, step = self.state, self.action, self.steps
        for step in range(self.steps + 1, self.steps + steps + 1):
            if state == BETWEEN_EPISODES:
                state = world.reset(draws)
                if self.random_first_action:
                    action = int(next(draws) * (first[state + 1] - first[state]))
            if action == NO_ACTION:
                action = policy.choose(table, state, next(draws))
            next_state, reward, terminated, truncated = world.step(state, action, draws)
            truncated = truncated or step == last_step
            next_action = NO_ACTION
            if looks_ahead and not terminated:
                next_action = policy.choose(table, next_state, next(draws))
            learner.observe(state, action, reward, next_state, next_action, terminated, truncated)
            state, action = next_state, next_action
            if terminated or truncated:
                state, action = BETWEEN_EPISODES, NO_ACTION
                self.episodes += 1
                if self.episodes == last_episode:
                    break
        self.state, self.action, self.steps = state, action, step
