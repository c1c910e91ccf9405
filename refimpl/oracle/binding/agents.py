"""Finds the methods of an agent, and plays episodes with them."""

import dis
import inspect
import re
from collections.abc import Callable, Collection, Iterator
from numbers import Integral
from typing import Any

from refimpl.oracle.algorithms import PLANNERS
from refimpl.oracle.algorithms.claims import claimed
from refimpl.oracle.binding.reading import functions_in, names_in
from refimpl.oracle.candidate.synonyms import role_of

Teach = Callable[..., Any]

LEARNS = r"(?i)update|learn|observe|^step$|train|backup"
KEEPS = r"(?i)^(add|store|remember|record|save|append)"  # a step, to learn from it at the end
LESSONS = {"reward", "transition", "episode"}
TRAINS = r"(?i)train|learn|fit|run|solve|plan|control"
ACTS = r"(?i)^(choose|select|get|take|pick|sample)_?action|^act(ion)?$|^(get_)?policy$|eps\w*greedy"
OPENS = r"(?i)(reset|clear|init)\w*(trace|elig|episode)|(new|start|begin)_?episode|^reset$"
CLOSES = r"(?i)(end|finish)_?(of_)?episode|episode_?(end|done)"
TRACE = r"(?i)trace|elig|^[ez]$"


def methods(kind: type, pattern: str = "") -> Iterator[tuple[str, Any]]:
    """The public methods whose names have the pattern, those of the class itself first."""
    for name in dict.fromkeys(name for base in kind.__mro__ for name in vars(base)):
        method = getattr(kind, name, None)
        if inspect.isfunction(method) and name[0] != "_" and re.search(pattern, name):
            yield name, method


def needs(method: Any) -> list[str | None]:
    """The roles of the parameters that have no default."""
    parameters = list(inspect.signature(method).parameters.values())
    words = [p.name for p in parameters if p.default is p.empty and p.name != "self"]
    return [step_role(word, words) for word in words]


def step_role(word: str, others: Collection[str] = ()) -> str | None:
    """Where nothing else is given, `episode` is no number but the steps of one."""
    return "episode" if [*others] == ["episode"] else role_of(word, others)


def workers(kind: type, algorithm: str) -> list[str]:
    """The methods that may do the work: those that do all of it, then those given one step."""
    stepwise = [name for name, method in methods(kind) if LESSONS.intersection(needs(method))]
    whole = [name for name, _ in methods(kind) if name not in stepwise]
    if algorithm not in PLANNERS and not any("step" in names_in(f) for f in functions_in(kind)):
        whole = []
    named = [name for name in whole + stepwise if algorithm in claimed(name)]
    usual = [name for name in whole if re.match(TRAINS, name)]
    taught = [name for name in stepwise if re.search(LEARNS, name)]
    return named or usual + (taught or [name for name in stepwise if re.search(KEEPS, name)])


def choosers(kind: type) -> list[str]:
    """The methods that are given a state alone, and choose an action."""
    return [name for name, method in methods(kind, ACTS) if needs(method) == ["state"]]


def explorers(kind: type) -> list[str]:
    """Those of them that do so by ε."""
    return [n for n in choosers(kind) if "epsilon" in map(role_of, names_in(getattr(kind, n)))]


def hooks(agent: Any, pattern: str) -> list[Callable[[], Any]]:
    """The methods to call between episodes, but for one that may start the table afresh."""
    return [
        getattr(agent, name)
        for name, method in methods(type(agent), pattern)
        if not needs(method) and not (name == "reset" and "table" in map(role_of, names_in(method)))
    ]


def stores(function: Any) -> bool:
    return any(step.opname == "STORE_SUBSCR" for step in dis.get_instructions(function))


def clear_traces(agent: Any) -> None:
    """For an agent that is not told where an episode ends, and leaves this to its caller."""
    for name, trace in list(vars(agent).items()):
        if re.search(TRACE, name) and hasattr(trace, "shape"):
            setattr(agent, name, trace * 0)
        elif re.search(TRACE, name) and isinstance(trace, dict):
            trace.clear()


def play(env: Any, episodes: int, act: Callable[[int], int], teach: Teach, ahead: bool) -> None:
    """The usual loop. With `ahead`, the next action is chosen before the update, as in Sarsa."""
    for _ in range(episodes):
        state, over = env.reset()[0], False
        action = act(state)
        while not over:
            after, reward, terminated, truncated, _ = env.step(action)
            following = act(after) if ahead and not terminated else 0
            chosen = teach(state, action, reward, after, following, terminated, truncated)
            if not (over := terminated or truncated) and not ahead:
                following = int(chosen) if isinstance(chosen, Integral) else act(after)
            state, action = after, following


def play_glued(env: Any, episodes: int, agent: Any) -> None:
    """RL-Glue's loop, which has no way to tell an agent of a truncation."""
    for _ in range(episodes):
        state, reward, terminated, _, _ = env.step(agent.agent_start(env.reset()[0]))
        while not terminated:
            state, reward, terminated, _, _ = env.step(agent.agent_step(reward, state))
        agent.agent_end(reward)
