"""Judges the values and the policy that a planner ends with on its own model."""

from dataclasses import replace

import numpy as np

from refimpl.mdp.arrays import Flags, Floats
from refimpl.oracle.planned.backups import Backup
from refimpl.oracle.planned.policies import greedy_policy
from refimpl.oracle.planned.trials import HUGE, SETTLED, Objection, Trials
from refimpl.oracle.report.report import Verdict
from refimpl.runner.planning.sweeps import Ending, Sweep

RAN_OUT, COARSE = "planner-runs-out-of-sweeps", "planner-threshold-too-coarse"
OWN_VALUES = "its own last values"
ROUNDS = 3  # of a slow policy iteration, which show that it improves
UNFINISHED = "Its sweep is right, but its loop did not come to an end."


def require_end(trials: Trials, own: Backup | None, improves: bool, optimal: bool) -> bool:
    """Judge the last values by the `own` backup of the sweep. Say whether a policy was too."""
    sweep, backup = trials.sweep, own
    done = [x for x in sweep.endings if x.finished]
    endings = done[-1:] if improves else done[:4] + done[4:][-1:]
    if improves and sweep.around and sweep.around.halted and len(done) >= ROUNDS:
        if _still_improves(trials, done):
            trials.gaps.append(f"Where it ends: after {len(done)} rounds it was still improving.")
            return False
        if not sweep.sites[sweep.around.site].capped:
            raise Objection("inconclusive", UNFINISHED)
    elif len(done) < len(sweep.endings) or (improves and not _got_through(sweep)):
        raise Objection("inconclusive", UNFINISHED)
    if backup and optimal:
        _require_terminals(trials, backup, endings[-1].values if improves else trials.own)
        backup = _heeding(trials, backup)

    def swept_again(ending: Ending) -> Floats:
        if backup and optimal:
            return backup.best(ending.values)
        if not improves:
            return trials.on(ending.values)
        if not sweep.endings[1:]:  # the probes do not have its last policy
            return 2 * ending.values - ending.previous
        answer = sweep.after(ending.values, ending.values)
        return answer.values if answer else ending.values  # it has nothing left to improve

    tried = [
        (np.where(trials.swept, swept_again(ending), ending.values), ending) for ending in endings
    ]
    again, ending = min(tried, key=lambda each: abs(each[0] - each[1].values).max())
    values, residual = ending.values, abs(again - ending.values)
    change = float(abs(values - ending.previous).max())
    coarse = SETTLED * max(1.0, abs(values).max()) + trials.slack
    exact = backup.exact(values, trials.swept) if backup and optimal else None
    allowed = min(coarse, 4 * change + 20 * trials.slack) if improves else coarse
    if ending.ran_out and not improves and change > residual.max():
        allowed *= 1 - residual.max() / change  # each sweep that it left out would add its share
        allowed += trials.slack
    if at := trials.worst(residual, allowed):
        s, target = at[1], again if exact is None else exact
        unheeded = own and not trials.worst(abs(own.best(values) - values), allowed)
        capped = sweep.around.ran_out if improves and sweep.around else ending.ran_out
        truncated = improves and change > (0 if ending.ran_out else 20 * trials.slack)
        truncated &= bool(residual.max() <= 4 * change + 20 * trials.slack)  # or it is not greedy
        settled = (
            truncated and backup and exact is not None and not _loses(trials, backup, values, exact)
        )
        fault = (
            RAN_OUT
            if capped or truncated
            else "planner-stops-early"
            if improves or ending.sweeps == 1
            else COARSE
        )
        fault = "planner-ignores-terminated" if unheeded and optimal else fault
        if fault == COARSE and change and residual[s] > 4 * change + coarse:
            detail = "Its values had settled, but not under the sweep that was tried."
            raise Objection("inconclusive", detail)
        if not settled:
            certain = fault in ("planner-stops-early", "planner-ignores-terminated")
            detail = f"It ends with values that one more backup would change by {residual[s]:.3g}."
            raise Objection(
                "fail" if certain else "conditional",
                detail,
                trials.entry(s),
                target[s],
                values[s],
                (OWN_VALUES,),
                fault=fault,
            )
        trials.notes.append("It stops once its policy is optimal, before the values have settled.")
    if exact is not None and not sweep.thinned:
        if not improves and np.isfinite(exact).all():
            _require_near(trials, ending, exact, coarse)
        trials.notes.append(
            f"Its last values are within {abs(exact - values).max():.2g} of the exact ones."
        )
    elif not sweep.thinned:
        trials.notes.append(
            f"One more backup changes its last values by {residual.max():.2g} at most."
        )
    if backup and optimal:
        return greedy_policy(
            trials, backup, ending, 2 * max(change, residual.max()) + 10 * trials.slack
        )
    return False


def _require_near(trials: Trials, ending: Ending, exact: Floats, allowed: float) -> None:
    """Where γ is near 1, values that one more backup would hardly change may still be far off."""
    if at := trials.worst(error := abs(exact - ending.values), allowed):
        s, fault = at[1], RAN_OUT if ending.ran_out else COARSE
        detail = f"It ends with values that are up to {error[s]:.3g} from the exact ones."
        wrong = trials.wrong(detail, s, exact[s], ending.values[s], OWN_VALUES, fault=fault)
        raise replace(wrong, verdict="conditional")


def require_paid_once(trials: Trials, gamma: float) -> None:
    """A goal's prize is either the reward for arriving or the goal's own value, and not both."""
    held = np.where(trials.swept, 0, trials.own)
    if trials.sweep.thinned or (prize := held[goal := int(held.argmax())]) <= 0:
        return
    lift = np.round(HUGE * trials.scale)
    plain, lifted, higher = (trials.on(k * lift * (np.arange(len(held)) == goal)) for k in range(3))
    chances = np.where(trials.swept, higher - lifted, 0) / (lift * gamma)
    s, usual = int(chances.argmax()), np.median(plain[trials.swept])
    paid = 2 * lifted[s] - higher[s] - (1 - chances[s]) * usual  # for the moves that get there
    if abs(paid - chances[s] * prize) < 0.1 * chances[s] * prize and usual < prize / 2:
        detail = (
            f"{trials.entry(goal)} is held at {prize:g}, and arriving there pays about as much, so "
            "the prize counts twice."
        )
        raise Objection("conditional", detail, fault="planner-ignores-terminated")


def unexplained_ends(trials: Trials, backup: Backup | None) -> Flags:
    """The entries that it leaves out, where no model shows an end. It objects to doubtful ones."""
    left, cut = ~trials.swept, np.zeros_like(trials.swept)
    if trials.sweep.thinned:
        return np.asarray(cut)
    if backup:
        m = backup.model
        live = (m.probability > 0) & ~m.terminated & (m.next_state != m.state[m.pair])
        left[np.setdiff1d(m.next_state[m.terminated], m.next_state[live])] = False
        left[np.setdiff1d(m.state, [] if m.whole else m.state[m.pair[live]])] = False
        cut[m.next_state[live]] = True
    verdict: Verdict = "inconclusive"
    why = "It takes more states for ends than it works out, and its model marks none as an end."
    if (cut & left).sum() <= trials.swept.sum():
        a, b = (trials.sweep.on(x, unbroken=len(x)) if left.any() else None for x in trials.huge)
        cut = (a.values != b.values) & (a.values != a.held) if a and b else ~left
        why = "A `break` leaves the loop before it gets there, where `continue` would not."
        if (cut & left).any():
            raised = trials.on(trials.tables[0] + (cut & left) * trials.huge[0])
            verdict = "fail" if trials.worst(abs(raised - trials.results[0])) else verdict
    for s in np.flatnonzero(cut & left)[:1]:
        raise Objection(verdict, f"{trials.entry(s)} is never worked out. {why}")
    return np.asarray(left)


def _still_improves(trials: Trials, rounds: list[Ending]) -> bool:
    """Whether each round raised some value and lowered none, as a better policy does."""
    gains = np.diff([each.values for each in rounds], axis=0)
    return not trials.worst(-gains, SETTLED * trials.scale) and all(map(trials.worst, gains))


def _got_through(sweep: Sweep) -> bool:
    return not sweep.around or bool(sweep.around.finished)


def _heeding(trials: Trials, backup: Backup) -> Backup:
    """The backup that ends where the model does, unless its goal pays for staying there."""
    m = backup.model
    unheeded = m.terminated & trials.swept[m.next_state] & ~backup.ends
    if (unheeded & (m.next_state == m.state[m.pair]) & (m.reward > 0)).any():
        trials.notes.append("Its goal pays for staying, so the task is taken to go on.")
        return backup
    return replace(backup, ends=backup.ends | unheeded)


def _loses(trials: Trials, backup: Backup, values: Floats, exact: Floats) -> bool:
    """Whether an action that is greedy for `values` is not optimal."""
    state = backup.model.state
    greedy = (backup.q(values) == backup.best(values)[state]) & trials.swept[state]
    return bool((abs(backup.q(exact) - exact[state])[greedy] > trials.slack).any())


def _require_terminals(trials: Trials, backup: Backup, values: Floats) -> None:
    """An entry that it never works out belongs to a state where nothing more can happen."""
    m = backup.model
    live = (m.probability > 0) & ~m.terminated & (m.next_state != m.state[m.pair])
    ending = trials.swept[m.state[m.pair[m.terminated]]]
    if trials.sweep.thinned and len(ending) and not ending.any():
        detail = "Its sweeps are slow, and none of the few states that were tried ends an episode."
        raise Objection("inconclusive", detail)
    skipped = np.intersect1d(m.state[m.pair[live]], m.next_state[live])
    for s in skipped[~trials.swept[skipped]] if m.whole and not trials.sweep.thinned else ():
        if abs((due := backup.best(values)[s]) - values[s]) > SETTLED * trials.scale:
            detail = f"{trials.entry(s)} is never worked out, though `{m.name}` goes on from there."
            raise trials.wrong(detail, s, due, values[s], *backup.equation(values, s))
