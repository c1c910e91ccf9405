"""Writes out a wrong update of a watched run, in the program's own states and actions."""

from contextlib import suppress
from dataclasses import replace
from math import isnan

from refimpl.oracle.case import Case
from refimpl.oracle.reference.arithmetic import Worked, shown
from refimpl.oracle.report.report import Counterexample
from refimpl.oracle.watched.episodes import Story
from refimpl.oracle.watched.replay import Outcome, Replay, Slip
from refimpl.oracle.watched.runs import Run


def example_of(outcome: Outcome, slip: Slip, story: Story) -> Counterexample:
    theory, run = outcome.theory, outcome.theory.run
    time, step, entry = run.times[slip.t], run.transitions[slip.t], run.entry(*slip.entry)
    seen, episode = story.steps[time], story.episode[time]
    words = [f"state {_value(story.states[time])}", f"action {_value(seen.action)}"]
    words += [f"reward {shown(seen.reward)}", f"next state {_value(seen.next_state)}"]
    words += [flag for flag in ("terminated", "truncated") if getattr(step, flag)]
    first = story.episode.index(episode)
    count = f"episode {episode - story.episode[run.times[0]] + 1}, step {time - first + 1}"
    lines = [
        f"{'planning after ' * (slip.t in run.recalls)}{count}:",
        "  " + ", ".join(w for w in words if not w.endswith(" ?")),
    ]
    if run.has_actions and not step.terminated and not isnan(run.start[step.next_state][0]):
        lines.append(f"  the next state's values: {', '.join(map(shown, _row_at(run, slip.t)))}")
    with suppress(TypeError):  # a fault whose arithmetic cannot be written out
        worked = Replay(theory, Worked).play(1).slips[0].expected
        if isinstance(worked, Worked) and not isnan(worked.value):
            lines.append(worked.equation(entry))
    settings = {"gamma": theory.gamma, "lam": theory.lam, "n": theory.n}
    settings = {k: v for k, v in settings.items() if k == "gamma" or k in theory.spec.settings}
    example = Counterexample(Case(theory.spec.name), settings, "", entry, arithmetic=tuple(lines))
    if isnan(expected := float(slip.expected)):
        return replace(example, problem="No entry changed after this step.")
    return replace(example, expected=expected, received=slip.received)


def _row_at(run: Run, t: int) -> list[float]:
    s = run.transitions[t].next_state
    changed = {c.a: c.new for changes in run.changes[:t] for c in changes if c.s == s}
    return [changed.get(a, value) for a, value in enumerate(run.start[s])]


def _value(key: tuple[object, ...] | None) -> str:
    parts = [shown(part) if isinstance(part, float) else repr(part) for part in key or ()]
    return f"({', '.join(parts)})" if len(parts) > 1 else "".join(parts) or "?"
