"""Judges one planner: its sweep, its improvement of the policy, and where it ends."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np

from refimpl.mdp.arrays import Floats
from refimpl.oracle.planned.backups import RIGHT, Backup, right_backups, slips
from refimpl.oracle.planned.endings import require_end, require_paid_once, unexplained_ends
from refimpl.oracle.planned.models import readings
from refimpl.oracle.planned.policies import agrees_with_sweep
from refimpl.oracle.planned.shape import (
    FLOORED,
    NEAR,
    require_bellman,
    require_discount,
    require_stopping,
    shape_of,
)
from refimpl.oracle.planned.trials import Objection, Trials, speaks
from refimpl.oracle.report.report import Verdict
from refimpl.runner.planning.probes import Answer
from refimpl.runner.source import Source
from refimpl.runner.statements import Place

Ask = Callable[[Floats, Floats], Answer | None]


@dataclass
class Judge:
    trials: Trials
    source: Source
    method: str = "a planner"
    policy_checked: bool = False

    def run(self) -> None:
        """Raise an `Objection`, or return if it is right."""
        trials, sweep = self.trials, self.trials.sweep
        if not trials.swept.any():
            raise Objection("inconclusive", "No new value depends on the old ones.")
        self.shape = shape_of(trials, self.source)
        self.costs = speaks("(?i)cost", self.source)  # so it may minimise
        if trials.whole and self.shape.gamma < 1 and not (sweep.first.values % 1).any():
            raise Objection(
                "fail", f"`{sweep.name}` holds integers, so each new value loses its fraction."
            )
        greedy = self._improved() if self.shape.bend == 0 else None
        improves = greedy is not None or (self.shape.bend == 0 and self._improves_unseen())
        linear = "policy iteration" if improves else "policy evaluation"
        self.method = linear if self.shape.bend == 0 else "value iteration"
        spied = (
            improves and sweep.after(trials.tables[0], trials.tables[0], spying=True)
        ) or sweep.first
        spied.words |= sweep.first.words | (
            sweep.sites[sweep.around.site].words if improves and sweep.around else set()
        )
        trials.allow_for(spied.words)
        self.models = list(readings(sweep, spied, trials.swept))
        self.sign = -1 if self.costs and self.shape.bend == -1 else 1
        backup = self._fitted(trials.results, self.shape.bend != 0)
        if not backup or backup.gamma == self.shape.gamma:
            require_discount(trials, self.shape, self.source.is_notebook)
        if not backup:
            require_bellman(trials, self.shape, self.source)
            if not sweep.first.coupled and greedy is None:  # a first policy may stay everywhere
                verdict: Verdict = "fail" if self.shape.bend else "inconclusive"
                detail = "No new value depends on another state's."
                raise Objection(verdict, detail, fault="planner-backs-up-own-value")
            if self.shape.bend == -self.sign:
                detail = "It takes the least of its actions' values, and speaks of no costs."
                raise Objection("inconclusive", detail)
        if greedy is not None:
            self._require_greedy((trials.tables, greedy), ask=sweep.after)
            backup = backup and self._fitted(
                greedy, True, "After an improvement for these values, its sweep"
            )
        followed = greedy is not None
        if improves and not followed and self._remembers():
            followed = self._require_greedy_next(backup)
        require_stopping(trials)
        if np.isfinite(floor := self.shape.floor):
            trials.notes.append(
                f"No new value can fall below {floor:g}, and on its own model none should."
            )
        self.gamma, self.backup = backup.gamma if backup else self.shape.gamma, backup
        if improves and not (followed or backup):
            raise Objection(
                "inconclusive",
                "Its evaluation is right, but neither its model nor its improvement was followed.",
            )
        if improves and backup:
            _require_choices(backup, trials)
        self.left_out = unexplained_ends(trials, backup)
        optimal = self.method != "policy evaluation"
        self.policy_checked = require_end(trials, backup, improves, optimal)
        self.policy_unread = bool(self.shape.bend) and not self.policy_checked
        if self.shape.bend:
            lift = 4 * trials.scale * (trials.rising or np.isfinite(floor))
            self.policy_checked |= agrees_with_sweep(trials, lift)
        self.policy_checked |= followed
        require_paid_once(trials, self.gamma)

    def _improved(self) -> Floats | None:
        """For each table, the sweep of the policy that the program picks for it, if any."""
        trials, sweep, results = self.trials, self.trials.sweep, []
        for k, table in enumerate(trials.tables):
            # On a small problem the policy may be stable by chance, and then the program ends.
            tried = chain([table], map(trials.redraw, [k] * 3))
            if not (answer := next(filter(None, (sweep.after(x, x) for x in tried)), None)):
                return None
            results.append(answer.values)
            others = (sweep.after(other, table) for other in (-table, *trials.tables[1:3]))
            if not k and not any(x and trials.worst(abs(x.values - answer.values)) for x in others):
                return None
        return np.array(results)

    def _improves_unseen(self) -> bool:
        """Whether the policy changes in a way that the probes do not reach."""
        trials, around, end = self.trials, self.trials.sweep.around, self.trials.sweep.endings[0]
        words = trials.sweep.sites[around.site].words if around else ()
        if around and not around.ran_out and (end.policies or "improv" in str(words)):
            return True
        # It may improve only once the values have settled, and so end with another policy's.
        drift = abs(trials.on(end.values) - end.values) - 4 * abs(end.values - end.previous).max()
        return bool(end.policies and trials.worst(drift, 0.05 * trials.scale)) or self._remembers()

    def _remembers(self) -> bool:
        """Whether a lap depends on the values that the one before it had."""
        trials = self.trials
        twice = trials.sweep.on(trials.tables[1], trials.tables[0])
        return bool(
            twice and not twice.stopped and trials.worst(abs(twice.values - trials.results[0]))
        )

    def _require_greedy(self, *readings: tuple[Floats, Floats], ask: Ask) -> None:
        """No policy that it picks for other values does better than the one it picks for these.

        Each reading has tables, and the sweep of each by the policy that is picked for it.
        """
        trials, slack, objections = self.trials, self.trials.lenient, []
        for tables, greedy in readings:
            pairs = [
                (k, other)
                for k in ((0,) if trials.sweep.thinned else (0, -3, -2, -1))
                for x in [tables[k]]
                for other in (0.7 * x, 1.4 * x, x.max() - x, *tables[1:3])
            ]
            answers = [(k, ask(other, tables[k])) for k, other in pairs]
            gains = np.array([x.values - greedy[k] if x else 0 * greedy[k] for k, x in answers])
            self.sign = -1 if self.costs and not trials.worst(-gains, slack) else 1
            if not (at := trials.worst(self.sign * gains, slack)):
                return
            k, s = pairs[at[0]][0], at[1]
            detail, got = f"Its improvement is not greedy for {trials.entry(s)}.", greedy[k, s]
            working = f"with {trials.shown(tables[k])},", "another action gives the expected value"
            objections.append(trials.wrong(detail, s, got + gains[at], got, *working))
        raise replace(objections[0], subject="policy", place=self._improver())

    def _require_greedy_next(self, backup: Backup | None) -> bool:
        """Where each lap makes one sweep and improves, the next shows the policy that it picked.

        That is for the values after the sweep, or else for those before it.
        """
        trials, readings = self.trials, list[tuple[Floats, Floats]]()
        for picked_for in (trials.results, trials.tables):
            answers = list(map(trials.sweep.on, trials.tables, picked_for))
            if not all(answers):
                return False
            readings.append((picked_for, np.array([x.values for x in answers if x])))
        if not backup:
            self._require_greedy(*readings, ask=trials.sweep.on)
            return True
        losses = [abs(got - [*map(backup.best, tables)]) for tables, got in readings]
        if all(found := [trials.worst(loss, trials.lenient) for loss in losses]) and found[0]:
            detail = f"Its improvement is not greedy for {trials.entry(found[0][1])}."
            raise Objection("fail", detail, subject="policy", place=self._improver())
        return True

    def _improver(self) -> Place:
        sweep = self.trials.sweep
        choosing = [site for site in sweep.endings[0].policies if sweep.sites[site].product]
        sites = [*choosing, *([sweep.around.site] if sweep.around else [])]
        return sweep.place_of(sites[0]) if sites else sweep.place

    def _fitted(self, results: Floats, best: bool, what: str = "Its sweep") -> Backup | None:
        """The right backup that gives these results, or None if the model is not all to be seen."""
        trials, shape, improving = self.trials, self.shape, results is not self.trials.results
        floor = shape.floor if shape.floor < 0 else -np.inf  # a stand-in for -inf
        slack = trials.lenient if improving else trials.slack

        def due(backup: Backup, floor: Any = floor) -> Floats:
            if best:
                return np.array([backup.best(table) for table in trials.tables]).clip(floor)
            return backup.mean(trials.tables, results, trials.swept)

        def misses(backup: Backup, floor: Any = floor) -> int:
            return int((~(abs(due(backup, floor) - results) <= slack))[:, trials.swept].sum())

        gammas = list(
            dict.fromkeys([*shape.named.values(), *[shape.gamma] * (0 < shape.gamma <= 1)])
        ) or [1.0]
        backups = [
            b
            for model in self.models
            for b in right_backups(model, gammas, trials.swept, self.sign)
        ]
        if found := next((backup for backup in backups if not misses(backup)), None):
            return found
        if not backups:
            return None
        # A maximum that starts at zero, or at the old value, is harmless while the values rise.
        own = trials.sweep.endings[-1].values
        for backup in backups if best and trials.rising else ():
            held_up = trials.worst(own - backup.best(own))
            if not (held_up or (misses(backup, shape.lowest) and misses(backup, trials.tables))):
                return backup
        nearest = min(backups, key=lambda backup: (not backup.model.whole, misses(backup)))
        slipped = next((wrong for b in backups for wrong in slips(b) if not misses(wrong)), None)
        floored = next((b for b in backups if best and not misses(b, shape.floor)), None)
        certain = slipped or floored or nearest.model.whole
        if nearest.model.listed and not (certain or trials.sweep.thinned):
            # Neither an end nor a reward that the planner adds for the state would explain it.
            full = abs(shape.weights - nearest.gamma) < NEAR
            certain = bool(trials.worst(np.ptp(due(nearest) - results, axis=0) * full, slack))
        if not (certain or improving):
            require_discount(trials, shape, self.source.is_notebook)
            require_bellman(trials, shape, self.source)
        if not certain and self._may_slip(backups, results):
            return None
        rises = best and not (slipped or floored or trials.worst(trials.tables - results))
        if rises and not trials.worst(abs(nearest.best(own) - own)):
            detail = "It ends with the right values, but its sweep never lowers one."
            raise Objection("inconclusive", detail)
        right = replace(slipped, slip=RIGHT) if slipped else floored or nearest
        k, s = trials.worst(abs((expected := due(right)) - results), slack) or (0, 0)
        worths = right.q(trials.tables[k])[right.model.state == s]
        misjudged = improving and not slipped and (abs(worths - results[k, s]) <= slack).any()
        table, detail = trials.tables[k], f"{what} is not the backup of `{right.model.name}`."
        working = f"one sweep from {trials.shown(table)}", *right.equation(table, s)
        raise replace(
            trials.wrong(detail, s, expected[k, s], results[k, s], *working),
            verdict="fail" if certain else "inconclusive",
            fault=FLOORED if floored else None,
            place=self._improver() if misjudged else None,
            slip=slipped.slip[:2] if slipped else None,
        )

    def _may_slip(self, backups: list[Backup], results: Floats) -> bool:
        """Whether the sweep may be adding a slip of the feet to moves that are certain."""
        trials = self.trials
        gaps = {b: np.array([*map(b.beyond, trials.tables, results)]) for b in backups}
        mixed = [
            b for b, gap in gaps.items() if (gap[:, trials.swept] < -trials.slack).mean() > 0.5
        ]
        if mixed and all(objections := [*map(self._pays_for_aim, mixed)]) and objections[0]:
            raise objections[0]
        return not all(trials.worst(gaps[backup]) for backup in mixed)

    def _pays_for_aim(self, backup: Backup) -> Objection | None:
        """Where each move is worth the same, so is a mixture, unless it gets one move's reward."""
        trials, m, owner = self.trials, backup.model, backup.model.state[backup.model.pair]
        moves, free = m.next_state != owner, trials.swept[m.next_state] & ~backup.ends
        prices = set(zip(m.next_state[moves], m.reward[moves], strict=True))
        if len(m.pair) > len(m.pairs) or len(prices) > len(dict(prices)):
            return None  # its moves are not certain, or what they pay is not for arriving
        states = np.flatnonzero(trials.swept).tolist()
        states.sort(key=lambda s: np.ptp(m.reward[owner == s]))
        for s in states[:1] + states[-3:]:  # where all moves pay alike, the slip would not show
            table, own = trials.tables[0].copy(), owner == s
            level = max(backup.q(table)[own & ~free], default=2 * trials.scale)
            table[m.next_state[own & free]] = (level - m.reward[own & free]) / backup.gamma
            got = trials.on(table)
            if got[s] > self.shape.floor and backup.beyond(table, got)[s] > trials.slack:
                detail = "It mixes the next values of several moves, but not their rewards."
                working = f"one sweep from {trials.shown(table)}", *backup.equation(table, s)
                return None if s == states[0] else trials.wrong(detail, s, level, got[s], *working)
        return None


def _require_choices(backup: Backup, trials: Trials) -> None:
    """A model that is read from calls has only the actions that the program asked about."""
    actions = np.bincount(backup.model.state, minlength=len(trials.swept))[trials.swept]
    if (actions > 1).mean() < 0.5:
        detail = f"It compares actions in only {(actions > 1).sum()} of {len(actions)} states."
        raise Objection("inconclusive", detail, subject="policy")
