"""Judges a loop by where its table goes, for step sizes that no replay could know."""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

from refimpl.algorithms.spec import LAMBDA, Trait
from refimpl.convergence.estimates import ROUNDING
from refimpl.convergence.limits import Limit
from refimpl.convergence.rows import good_step_size
from refimpl.convergence.study import Outcome, budgets, seeds, study
from refimpl.convergence.verdicts import WINDOW, Doubt, Judgement, Reason
from refimpl.errors import InputError, require_count
from refimpl.mdp import MDP
from refimpl.mdp.arrays import Floats
from refimpl.oracle import converters
from refimpl.oracle.algorithms import algorithm_called
from refimpl.oracle.candidate.signature import name_of
from refimpl.oracle.faults import FAULTS
from refimpl.oracle.report.report import Finding, Mistake, Report, worst
from refimpl.oracle.statistical.arena import Arena, NoTable, OutOfSteps, Reseeded, as_played
from refimpl.oracle.statistical.claims import EPSILON, Claim, N
from refimpl.oracle.statistical.wording import UNCHECKED, evidence, mistake_for, unfit
from refimpl.solvers.failures import require_model

LONG = 2**14  # steps, by which a step size with a small lower limit has reached it
CAP = 2**16  # steps for each entry of the table, of which at least four are counted


def check_convergence(
    candidate: Callable[..., Any],
    algorithm: str,
    *,
    mdp: MDP | None = None,
    epsilon: float | None = None,
    tolerance: float = 0.01,
    budget: int | None = None,
    seed: int = 0,
    old_gym: bool = False,
    timeout: float | None = None,
    jobs: int | None = None,
) -> Report:
    """Judge a loop statistically: do independent runs approach the limit that theory names?

    Args:
        candidate: A loop that asks for `env` and `episodes`, and chooses its own step sizes or
            asks for `step_size`.
        algorithm: What it claims to be, such as `"q-learning"`.
        mdp: A problem of your own, in place of the built-in probes.
        epsilon: The ε to give the loop (default 0.4) or, if it takes none, the ε that it ends
            with: 0 if it is greedy in the limit.
        tolerance: The error allowed, as a fraction of the value scale.
        budget: About the most steps that one run takes. A run is stopped at twice as many, and
            all the runs on a problem at 64 times as many.
        seed: The same seed gives the same report.
        old_gym: Give the loop the API of Gym before 0.26.
        timeout: The seconds that a call may go without returning or taking a step.
        jobs: The processes to share the runs among. Default: joblib's setting, which is 1.

    Raises:
        InputError: The candidate cannot be called, or its limit cannot be known.
    """
    require_count("seed", seed)
    if mdp is not None:
        require_model(mdp)
    algorithm = algorithm_called(algorithm)
    claim = Claim.of(candidate, algorithm, epsilon, own_problem=mdp is not None)
    loop = converters.old_gym(candidate) if old_gym else candidate
    findings, mistakes, variants = [], [], set()
    for name, problem in ({"your MDP": mdp} if mdp else claim.probes(seed)).items():
        problem = as_played(problem, mixed=claim.policy_unknown)
        limits = claim.limits(problem)
        most = min(CAP * max(len(limits[0].values), 4), 2**22) if budget is None else budget
        arena = _arena(loop, claim, limits[0], most, timeout)
        try:
            (limit, outcome), *rivals = _ranked(arena, limits, tolerance, seed, jobs)
        except Reseeded as stop:
            findings.append(Finding(name, "fail", str(stop)))
            mistakes.append(Mistake.of(FAULTS["same-seed-every-episode"]))
            break
        except NoTable as stop:
            findings.append(Finding(name, "inconclusive", unfit(str(stop))))
            break
        verdict = outcome.judgement.verdict
        findings.append(Finding(name, verdict, evidence(limit, outcome, tolerance)))
        # A spread of ε is settled only if the other one's limit is ruled out.
        if verdict == "pass" and any(r.judgement.error.low > tolerance for _, r in rivals):
            variants.add("all actions" if limit is limits[0] else "the non-greedy actions only")
        if reason := outcome.judgement.reason:
            mistakes.append(mistake_for(reason))
        if verdict != "pass":
            break
    if len(variants) > 1 and mdp is None:
        findings.append(Finding("ε", "fail", "No one way of spreading ε explains both probes."))
    return Report(
        worst(finding.verdict for finding in findings),
        algorithm,
        name_of(candidate),
        seed=seed,
        findings=tuple(findings),
        mistakes=tuple(mistakes),
        variants=tuple(f"ε is spread over {variant}" for variant in sorted(variants)),
        unchecked=UNCHECKED,
    )


def _arena(
    loop: Callable[..., Any], claim: Claim, limit: Limit, most: int, timeout: float | None
) -> Arena:
    mdp = limit.mdp
    episodic = bool(mdp.terminated.any())
    if not episodic and claim.spec.has(Trait.FULL_RETURNS):
        raise InputError(f"{claim.spec.name} needs episodes that end, and this MDP has none")
    max_steps = math.ceil((1000 if episodic else 10) * limit.horizon)
    acting = {"policy": claim.policy(mdp)} if claim.epsilon is None else {"epsilon": claim.epsilon}
    schedule = good_step_size(claim.spec.name, limit.horizon, claim.epsilon is not None)
    settings = {"gamma": mdp.gamma, "n": N, "lam": LAMBDA.default, "step_size": schedule.at}
    offered = {"epsilon": EPSILON, **settings, **acting}
    return Arena(loop, claim.asked, offered, mdp, max_steps, most, limit.table.shape, timeout)


def _ranked(
    arena: Arena,
    limits: list[Limit],
    tolerance: float,
    seed: int,
    jobs: int | None,
) -> list[tuple[Limit, Outcome]]:
    """Study all the limits side by side, until one passes or each has its verdict. Best first."""
    most = arena.budget
    length = arena.episode_length(budgets(limits[0], most)[WINDOW - 1] // 2)

    @cache
    def tables_after(steps: int) -> list[Floats]:
        """A loop cannot be resumed, so each budget starts every run afresh, from the same seed."""
        return arena.tables(math.ceil(steps / length), seeds(seed), jobs)

    last_step_size = cache(arena.last_step_size)

    def step_size_falls(steps: int, factor: float) -> bool:
        """Whether it falls by this factor between an eighth of these steps and all of them.

        A revisit can add to a reading, and so can a rare entry, so the least of a few counts.
        """
        early, late = math.ceil(steps / 8 / length), math.ceil(steps / length)
        before = min(last_step_size(early, run) for run in range(4))
        return any(factor * last_step_size(late, run) <= before for run in range(4))

    def review(steps: int, found: Judgement) -> Judgement:
        """The errors alone cannot tell a constant step from one that decays late."""
        noisy_pass = found.verdict == "pass" and found.error.high > ROUNDING
        # A Robbins–Monro power of n falls by more than √8.
        if noisy_pass and not step_size_falls(max(steps, min(LONG, most)), 2):
            return found.withheld(Doubt.STEADY_STEPS)
        if found.reason is Reason.NOISE_FLOOR and step_size_falls(steps, 1 + ROUNDING):
            return found.withheld(Doubt.FALLING_STEPS)
        return found

    studies = [study(tables_after, limit, tolerance, most, review) for limit in limits]
    latest = [next(each) for each in studies]
    with suppress(OutOfSteps):  # its episodes have grown longer, so the last look stands
        while not any(outcome.judgement.verdict == "pass" for outcome in latest):
            before, latest = latest, [next(*pair) for pair in zip(studies, latest, strict=True)]
            if all(old is new for old, new in zip(before, latest, strict=True)):
                break

    def rank(pair: tuple[Limit, Outcome]) -> tuple[int, float]:
        found = pair[1].judgement
        return ("pass", "inconclusive", "fail").index(found.verdict), found.error.value

    return sorted(zip(limits, latest, strict=True), key=rank)
