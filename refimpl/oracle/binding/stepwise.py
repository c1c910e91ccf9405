"""Adapters for code that is shown one step at a time: an update, an agent or an RL-Glue agent."""

import inspect
import re
from numbers import Real
from typing import Any

import numpy as np

from refimpl.algorithms import Trait
from refimpl.oracle.algorithms import SPECS
from refimpl.oracle.assumptions import NO_TIME_LIMITS, ZERO_TERMINALS
from refimpl.oracle.binding import agents, forms
from refimpl.oracle.binding.bound import Bound
from refimpl.oracle.binding.reading import strings_in
from refimpl.oracle.binding.supplies import MASKS, Supplies
from refimpl.oracle.scope import STEP, Shape

LAYOUTS = (
    "state,action,reward",
    "state,action,reward,next_state",
    "state,action,next_state,reward",
    "state,action,next_state,reward,terminated",
    "state,action,reward,next_state,next_action,terminated",
    "state,action,reward,next_state,terminated",
)


class Stepwise(Bound):
    """An agent that chooses its actions by ε plays a loop. Any other is shown the probes' steps."""

    def study(self) -> tuple[Shape, set[str]]:
        is_class, self.explorer = inspect.isclass(self.code), "none"
        self.shape = "agent" if is_class else "update"
        explores = is_class and self.read(self.code) and "epsilon" in self.taken()
        roles = self.read(self.work, *STEP, *MASKS, *agents.LESSONS)
        roles |= {w: "next-actions" for w in roles if w in ("legal_actions", "valid_actions")}
        shown = set(roles.values()) & set(STEP[:4])
        if is_class and shown in ({"state", "reward"}, {"next_state", "reward"}):
            # It remembers what it did, so it has to act, and is shown only where that led.
            explores = SPECS[self.algorithm].has(Trait.ONE_STEP)
            arrival = {w: "next_state" for w in roles if explores and roles[w] == "state"}
            roles |= arrival
            self.reading.made |= arrival
        self.told, self.masked = set(roles.values()) & set(STEP), MASKS.keys() & roles.values()
        self.fields: list[str] = []  # of a step that comes as one tuple
        for packed in {"transition", "episode"}.intersection(roles.values()):
            layouts = LAYOUTS if packed == "episode" else LAYOUTS[::-1]
            self.fields = self.reading.form("step-form", layouts).split(",")
            self.reading.meanings["step-form"] = layouts
            self.told.update(self.fields)
        if names := explores and not self.masked and agents.explorers(self.code):
            self.explorer = self.reading.form("acts-by", [*names, "none"])
            self.reading.made["acts-by"] = self.explorer
        self.read_globals()
        self.marks = [text for text in strings_in(self.work) if text.lower() == "terminal"]
        self.assumed |= set() if self.marks or "terminated" in self.told else {ZERO_TERMINALS}
        self.primer = "none"
        if self.explorer == "none":
            if is_class:  # it may add a state to its table only when asked to act there
                self.primer = self.reading.form(
                    "asked-first", ["none", *agents.choosers(self.code)]
                )
            return "agent", {"n_states", "n_actions"}
        self.assumed |= set() if "truncated" in self.told else {NO_TIME_LIMITS}
        return "loop", {"env", "episodes"}

    def drive(self, supplies: Supplies) -> Any:
        pupil = Pupil(self, supplies)
        if self.explorer == "none":
            return pupil
        ahead = "next_action" in self.told
        agents.play(supplies.offered["env"], supplies["episodes"], pupil.act, pupil.observe, ahead)
        return pupil.table()


class Pupil:
    """The code during one call, as an agent with `observe` and `table`."""

    def __init__(self, bound: Stepwise, supplies: Supplies) -> None:
        self.bound, self.supplies, self.begun = bound, supplies, False
        with supplies.in_place():
            self.agent = bound.made(supplies)
        self.opens = [hook for agent in self.agent for hook in agents.hooks(agent, agents.OPENS)]
        self.closes = [hook for agent in self.agent for hook in agents.hooks(agent, agents.CLOSES)]
        if self.agent and re.search(agents.KEEPS, bound.work.__name__) and not self.closes:
            self.closes = agents.hooks(self.agent[0], agents.LEARNS)[:1]
        self.episode: list[tuple[Any, ...]] = []
        self.waits = "episode" in bound.taken()

        def observe(*items: Any, **step: Any) -> Any:
            with supplies.in_place():
                return self._learn(dict(zip(STEP, items, strict=False), **step))

        asks = sorted({"terminated", *bound.told, *["next_state"] * bool(bound.masked)})
        parameters = [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY) for name in asks]
        vars(observe)["__signature__"] = inspect.Signature(parameters)
        self.observe = observe

    def act(self, state: int) -> Any:
        with self.supplies.in_place():
            self._begin()
            return getattr(self.agent[0], self.bound.explorer)(self.supplies.states[state])

    def table(self) -> Any:
        return self.bound.results.table(self.supplies, None, *self.agent)

    def _begin(self) -> None:
        for hook in () if self.begun else self.opens:
            hook()
        self.begun = True

    def _learn(self, step: dict[str, Any]) -> Any:
        bound, supplies = self.bound, self.supplies
        self._begin()
        step |= supplies.masks(supplies.states[step["next_state"]]) if bound.masked else {}
        step |= {
            name: supplies.states[step[name]] for name in ("state", "next_state") if name in step
        }
        if step["terminated"] and "next_state" in step:
            step["next_state"] = [*bound.marks, step["next_state"]][0]
            supplies.ended |= set() if "terminated" in bound.told else {step["next_state"]}
        if bound.primer != "none" and "state" in step:
            getattr(self.agent[0], bound.primer)(step["state"])
        self.episode.append(tuple(step[field] for field in bound.fields))
        step |= {"transition": self.episode[-1], "episode": self.episode}
        over = step["terminated"] or step.get("truncated")
        due = over or not self.waits
        result = bound.call(bound.work, supplies, *self.agent, **step) if due else None
        if "table" in bound.roles[bound.work].values() and result is not None:
            self._keep(result, step)
        if over:
            self._end()
        return result

    def _keep(self, result: Any, step: dict[str, Any]) -> None:
        """An update may return a new table, or the entry's new value for its caller to store."""
        table = self.supplies.table
        if isinstance(result, type(table)):
            self.supplies.table = result
        elif isinstance(result, Real) and not agents.stores(self.bound.work):
            np.asarray(table)[step["state"], *[step[a] for a in ("action",) if a in step]] = result

    def _end(self) -> None:
        self.begun, self.episode = False, []
        for hook in self.closes:
            hook()
        unaware = not (self.opens or self.closes or "terminated" in self.bound.told)
        if unaware and SPECS[self.bound.algorithm].has(Trait.TRACES):
            agents.clear_traces(*self.agent)


class Glued(Bound):
    """An agent with RL-Glue's methods. Its settings are the keys that `agent_init` looks up."""

    shape = "agent"

    def study(self) -> tuple[Shape, set[str]]:
        self.read(self.code)
        roles = {word: self.reading.role(word) for word in strings_in(self.code.agent_init)}
        self.info = {word: role for word, role in roles.items() if role and role in self.offered}
        self.reading.words.update(roles)
        self.reading.made |= {word: role for word, role in self.info.items() if word != role}
        self.roles[self.code.agent_init], self.assumed = self.info, {NO_TIME_LIMITS}
        return "loop", {"env", "episodes"}

    def drive(self, supplies: Supplies) -> Any:
        [agent] = self.made(supplies)
        takes_info = bool(inspect.signature(agent.agent_init).parameters)
        agent.agent_init(*[supplies.arguments(self.info)] * takes_info)
        world = forms.World(supplies.offered["env"], "gymnasium", supplies.states)
        agents.play_glued(world, supplies["episodes"], agent)
        return self.results.table(supplies, None, agent)
