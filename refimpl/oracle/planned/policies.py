"""Sets the policy that a program ends with against its model, and against its own sweep."""

from collections import defaultdict
from itertools import combinations

import numpy as np

from refimpl.oracle.planned.backups import Backup
from refimpl.oracle.planned.trials import Objection, Trials, index
from refimpl.runner.planning.sweeps import Ending
from refimpl.runner.planning.tables import Policy
from refimpl.runner.watch.records import Key


def greedy_policy(trials: Trials, backup: Backup, ending: Ending, slack: float) -> bool:
    """Whether a policy could be read. One that could must be greedy, to within `slack`."""
    model, q, best = backup.model, backup.q(ending.values), backup.best(ending.values)
    loss, objection = np.nan_to_num(abs(best[model.state] - q)), None
    for site, policy in ending.policies.items():
        if chosen := _chosen(trials, backup, policy):
            if loss[k := max(chosen, key=loss.__getitem__)] <= slack:
                return True
            (state, action), s = model.pairs[k], model.state[k]
            detail = f"In state {index(state)} it takes action {index(action)}, "
            entry = f"worth of the action in state {index(state)}"
            facts = entry, best[s], q[k], tuple(backup.equation(ending.values, s))
            objection = Objection("fail", f"{detail}which is not the best.", *facts, "policy")
            objection.place = trials.sweep.place_of(site)
    if objection:
        raise objection
    return False


def agrees_with_sweep(trials: Trials, lift: float) -> bool:
    """Whether its choice of actions could be tried on other values. It needs no model.

    An action's worth is linear in the values. So where a greedy policy takes one action for two
    tables, the sweep of their mean is the mean of their sweeps. The states that are looked at have
    low values, since a policy may leave out actions that only stay put.
    """
    sweep, tried = trials.sweep, False
    groups = trials.random.permutation(len(trials.own)) % 3
    for group, reach in enumerate((1, 0.3, 0.03)):
        low = (groups == group) & trials.swept
        drawn = (np.where(low, -3 * trials.scale, trials.drawn(0, reach)) + lift for _ in range(3))
        tables = [np.where(trials.swept, table, trials.own) for table in drawn]
        if not (first := sweep.policies(tables[0])):
            return False
        policies = [first, *map(sweep.policies, tables[1:])]
        results = [trials.on(table) for table in tables]
        for a, b in combinations(range(3), 2):
            halfway, mean = trials.on((tables[a] + tables[b]) / 2), (results[a] + results[b]) / 2
            for site in sorted(policies[a].keys() & policies[b].keys(), reverse=True):
                one, other = _rows(policies[a][site]), _rows(policies[b][site])
                keys = sweep.slot.states
                if one == other or not all(one[keys[s]] for s in np.flatnonzero(trials.swept)):
                    continue  # it does not follow the values, or has other keys
                same, tried = [one[key] == other[key] for key in keys], True
                if at := trials.worst(abs(mean - halfway) * low * same, trials.lenient):
                    detail = (
                        f"Its policy for {trials.entry(at[1])} is not greedy by its own sweep: "
                    )
                    detail += "on two other tables it takes one action, and the sweep takes two."
                    raise Objection("fail", detail, subject="policy", place=sweep.place_of(site))
    return tried


def _rows(policy: Policy) -> defaultdict[Key, dict[Key, Key]]:
    """What the policy holds under each beginning of a key."""
    rows = defaultdict[Key, dict[Key, Key]](dict)
    for key, leaf in policy.items():
        for cut in range(1, len(key) + 1):
            rows[key[:cut]][key[cut:]] = leaf
    return rows


def _chosen(trials: Trials, backup: Backup, policy: Policy) -> list[int]:
    """The pairs that the policy takes, or none unless it can be read in every state."""
    rows, chosen = _rows(policy), []
    for s in np.flatnonzero(trials.swept):
        pairs = np.flatnonzero(backup.model.state == s).tolist()
        row = rows[trials.sweep.slot.states[s]] or rows[backup.model.pairs[pairs[0]][0]]
        actions = {backup.model.pairs[k][1]: k for k in pairs}
        numbered: dict[Key, int] = {(position,): k for position, k in enumerate(pairs)}
        if all(len(a) == 1 and isinstance(a[0], int) for a in actions):
            actions = actions if (0,) in actions else {}  # a number may be a name or a position
        elif list(actions) == list(dict.fromkeys(a for _, a in backup.model.pairs)):
            actions |= numbered
        shares = [
            x[0]
            for rest, x in row.items()
            if rest in actions and len(x) == 1 and isinstance(x[0], int | float)
        ]
        weighs = len(row) > 1 or any(isinstance(x, float) for x in shares)  # as in {"L": 1.0}
        if weighs and len(shares) == len(row) and abs(sum(shares) - 1) < 1e-6:
            taken = [rest for rest, x in row.items() if x[0] == max(shares)]
        else:
            taken = list(row.values()) if len(row) < len(pairs) or () in row else []
        if not taken or any(action not in actions for action in taken):
            return []
        chosen += [actions[action] for action in taken]
    return chosen
