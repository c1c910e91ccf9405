"""Judges one planner: its sweep, its improvement of the policy, and where it ends."""

from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np

from refimpl.mdp.arrays import Floats
from refimpl.oracle.planned.backups import RIGHT, Backup, right_backups, slips
from refimpl.oracle.planned.endings import require_end, unexplained_ends
from refimpl.oracle.planned.models import readings
from refimpl.oracle.planned.policies import agrees_with_sweep
from refimpl.oracle.planned.shape import (
    require_bellman,
    require_discount,
    require_stopping,
    shape_of,
)
from refimpl.oracle.planned.trials import Objection, Trials
from refimpl.oracle.report.report import Verdict
from refimpl.runner.statements import Place


@dataclass
class Judge:
    """`costs` says that the program speaks of costs, so that it may minimise."""

    trials: Trials
    costs: bool
    in_notebook: bool
    method: str = "a planner"
    policy_checked: bool = False

    def run(self) -> None:
        """Raise an `Objection`, or return if it is right."""
        trials, sweep = self.trials, self.trials.sweep
        if not trials.swept.any():
            raise Objection("inconclusive", "No new value depends on the old ones.")
        self.shape = shape_of(trials)
        if trials.whole and self.shape.gamma < 1 and not (sweep.first.values % 1).any():
            raise Objection(
                "fail", f"`{sweep.name}` holds integers, so each new value loses its fraction."
            )
        greedy = self._improved() if self.shape.bend == 0 else None
        improves = greedy is not None or (self.shape.bend == 0 and self._improves_unseen())
        self.method = (
            "policy iteration"
            if improves
            else "policy evaluation"
            if self.shape.bend == 0
            else "value iteration"
        )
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
            require_discount(trials, self.shape, self.in_notebook)
        if not backup:
            require_bellman(trials, self.shape)
            if not sweep.first.coupled and greedy is None:  # a first policy may stay everywhere
                verdict: Verdict = "fail" if self.shape.bend else "inconclusive"
                raise Objection(
                    verdict,
                    "No new value depends on another state's.",
                    fault="planner-backs-up-own-value",
                )
            if self.shape.bend == -self.sign:
                raise Objection(
                    "inconclusive",
                    "It takes the least of its actions' values, and speaks of no costs.",
                )
        if greedy is not None:
            self._require_greedy(greedy)
            backup = backup and self._fitted(
                greedy, True, "After an improvement for these values, its sweep"
            )
        if improves and greedy is None and backup and self._remembers():
            self._require_greedy_next(backup)
        require_stopping(trials)
        if np.isfinite(floor := self.shape.floor):
            trials.notes.append(
                f"No new value can fall below {floor:g}, and on its own model none should."
            )
        self.gamma, self.backup = backup.gamma if backup else self.shape.gamma, backup
        if improves and greedy is None and not backup:
            raise Objection(
                "inconclusive",
                "Its evaluation is right, but neither its model nor its improvement was followed.",
            )
        self.left_out = unexplained_ends(trials, backup)
        optimal = self.method != "policy evaluation"
        self.policy_checked = require_end(trials, backup, improves, optimal)
        self.policy_unread = bool(self.shape.bend) and not self.policy_checked
        if self.shape.bend:
            lift = 4 * trials.scale * (trials.rising or np.isfinite(floor))
            self.policy_checked |= agrees_with_sweep(trials, lift)
        self.policy_checked |= greedy is not None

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
        around, policies = self.trials.sweep.around, self.trials.sweep.endings[0].policies
        return self._remembers() or bool(around and not around.ran_out and policies)

    def _remembers(self) -> bool:
        """Whether a lap depends on the values that the one before it had."""
        trials = self.trials
        twice = trials.sweep.on(trials.tables[1], trials.tables[0])
        return bool(
            twice and not twice.stopped and trials.worst(abs(twice.values - trials.results[0]))
        )

    def _require_greedy(self, greedy: Floats) -> None:
        """No policy that it picks for other values does better than the one it picks for these."""
        trials, tables = self.trials, self.trials.tables
        pairs = [
            (k, other)
            for k in (0, -3, -2, -1)
            for other in (0.7 * tables[k], 1.4 * tables[k], *tables[1 : 4 if k else 2])
        ]
        answers = [(k, trials.sweep.after(other, tables[k])) for k, other in pairs]
        gains = np.array([x.values - greedy[k] if x else 0 * greedy[k] for k, x in answers])
        slack = trials.lenient
        self.sign = -1 if self.costs and not trials.worst(-gains, slack) else 1
        if at := trials.worst(self.sign * gains, slack):
            k, s = pairs[at[0]][0], at[1]
            detail = f"Its improvement is not greedy for {trials.entry(s)}."
            working = (
                f"with {trials.shown(tables[k])},",
                "another action that it knows of gives the expected value",
            )
            raise Objection(
                "fail",
                detail,
                trials.entry(s),
                greedy[k, s] + gains[at],
                greedy[k, s],
                working,
                "policy",
                place=self._improver(),
            )

    def _require_greedy_next(self, backup: Backup) -> None:
        """Where each lap makes one sweep and improves, the next shows the policy that it picked.

        That is for the values after the sweep, or else for those before it.
        """
        trials, losses = self.trials, list[Any]()
        for picked_for in (trials.results, trials.tables):
            answers = list(map(trials.sweep.on, trials.tables, picked_for))
            if not all(answers):
                return
            got = np.array([answer.values for answer in answers if answer])
            losses.append(abs(np.array([backup.best(x) for x in picked_for]) - got))
        if all(found := [trials.worst(loss, trials.lenient) for loss in losses]) and found[0]:
            detail = f"Its improvement is not greedy for {trials.entry(found[0][1])}."
            raise Objection("fail", detail, subject="policy", place=self._improver())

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
        if not certain and any(self._may_be_part(backup, results) for backup in backups):
            return None
        if not certain and not improving:
            require_bellman(trials, shape)
        right = replace(slipped, slip=RIGHT) if slipped else floored or nearest
        k, s = trials.worst(abs((expected := due(right)) - results), slack) or (0, 0)
        worths = right.q(trials.tables[k])[right.model.state == s]
        misjudged = improving and not slipped and (abs(worths - results[k, s]) <= slack).any()
        raise Objection(
            "fail" if certain else "inconclusive",
            f"{what} is not the backup of `{right.model.name}`.",
            trials.entry(s),
            expected[k, s],
            results[k, s],
            (
                f"one sweep from {trials.shown(trials.tables[k])}",
                *right.equation(trials.tables[k], s),
            ),
            fault="maximum-starts-at-zero" if floored else None,
            place=self._improver() if misjudged else None,
            slip=slipped.slip[:2] if slipped else None,
        )

    def _may_be_part(self, backup: Backup, results: Floats) -> bool:
        """Whether the sweep may be adding a slip of the feet to moves that are certain."""
        tables, slack = self.trials.tables, self.trials.slack
        high = np.array([replace(backup, sign=1).best(table) for table in tables])
        low = np.array([replace(backup, sign=-1).best(table) for table in tables])
        inside = (results > low + slack) & (results < high - slack)
        within = not self.trials.worst(np.maximum(low - results, results - high))
        return within and bool(inside[:, self.trials.swept].mean() > 0.5)
