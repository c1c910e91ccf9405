"""A mistake in a shipped rule fails the proof that is about it."""

import pytest

from proofs import THEOREMS
from refimpl import policies, returns, step_sizes
from refimpl.algorithms.double_q_learning import DoubleQLearning
from refimpl.algorithms.linear_td0 import LinearTD0
from refimpl.algorithms.mc_control import MonteCarloControl
from refimpl.algorithms.mc_every_visit import EveryVisitMC
from refimpl.algorithms.n_step_sarsa import NStepSarsa
from refimpl.algorithms.n_step_td import NStepTD
from refimpl.algorithms.off_policy_mc import OffPolicyMC
from refimpl.algorithms.offline_n_step_td import OfflineNStepTD
from refimpl.algorithms.offline_td_lambda import OfflineTDLambda
from refimpl.algorithms.parts import batch, learner, traces, waiting
from refimpl.algorithms.q_learning import QLearning
from refimpl.algorithms.sarsa import Sarsa
from refimpl.algorithms.sarsa_lambda import SarsaLambda
from refimpl.algorithms.sequential_lambda_return import SequentialLambdaReturn
from refimpl.algorithms.td0 import TD0
from refimpl.algorithms.td_lambda import TDLambda
from refimpl.algorithms.tree_backup import TreeBackup
from refimpl.algorithms.true_online_sarsa_lambda import TrueOnlineSarsaLambda
from refimpl.algorithms.true_online_td_lambda import TrueOnlineTDLambda
from refimpl.algorithms.watkins_q_lambda import WatkinsQLambda

ON_CODE = {theorem.slug: theorem.on_code for theorem in THEOREMS}

# The function, its text, the mistake, and the theorems that must notice.
MISTAKES = {
    "gamma dropped from the trace decay": (
        traces.Traced.decay,
        "self.gamma * self.lam",
        "self.lam",
        "trace-closed-form forward-backward lambda-one true-online",
    ),
    "lambda dropped from the trace decay": (
        traces.Traced.decay,
        "self.gamma * self.lam",
        "self.gamma",
        "lambda-zero online-offline-gap",
    ),
    **{
        f"{rule.__name__}'s window one too {how}": (
            rule.update,
            "== self.n",
            f"== {length}",
            f"textbook-definitions {slugs}",
        )
        for how, length in (("long", "self.n + 1"), ("short", "max(self.n - 1, 1)"))
        for rule, slugs in (
            (NStepTD, "n-step-span"),
            (OfflineNStepTD, "errors-telescope"),
            (NStepSarsa, "n-step-span expected-updates"),
        )
    },
    **{
        f"{rule.__name__}'s replacing trace keeps some of the old one": (
            rule.update,
            "alpha if self.replacing",
            f"alpha - 7 * {trace} if self.replacing",
            "textbook-definitions",
        )
        for rule, trace in (
            (TDLambda, "E[s]"),
            (OfflineTDLambda, "E[s]"),
            (SarsaLambda, "E[s][a]"),
            (WatkinsQLambda, "E[s][a]"),
        )
    },
    "the sequential lambda-return does not reread the table": (
        SequentialLambdaReturn.update,
        "next_values[k] = V[states[k + 1]]",
        "pass",
        "textbook-definitions",
    ),
    "every trace counts as faded": (
        traces.Traced.drop_faded,
        "size < least",
        "True",
        "faded-traces",
    ),
    "the cut-off is always due": (
        traces.Traced.drop_faded,
        "self.negligible and len(self.traced) > self.room",
        "True",
        "faded-traces",
    ),
    "the cut-off is coarse": (
        traces.Traced.drop_faded,
        "least = self.negligible",
        "least = 2 * self.negligible",
        "faded-traces",
    ),
    "Monte Carlo control ignores its flag": (
        MonteCarloControl.update,
        "self.first_visit",
        "False",
        "textbook-definitions",
    ),
    "a decaying epsilon stands still in the target": (
        policies.EpsilonGreedy.exploration,
        "self.visits[s] or 1",
        "1",
        "textbook-definitions",
    ),
    "n-step tail skips the last step": (
        waiting.Window.still_waiting,
        "len(self.entries)",
        "len(self.entries) - 1",
        "errors-telescope n-step-span",
    ),
    "true online correction removed": (
        TrueOnlineTDLambda.update,
        "self.shift(s)",
        "0",
        "true-online",
    ),
    "dutch trace accumulates": (
        TrueOnlineTDLambda.update,
        "(1 - alpha) * ",
        "",
        "true-online",
    ),
    "traces outlive their episode": (
        traces.Traced.clear_traces,
        "self.put(self.E, entry, 0)",
        "pass",
        "textbook-definitions forward-backward true-online",
    ),
    "bootstrap through a termination": (
        TD0.update,
        "0 if terminated else ",
        "",
        "distance-to-target expected-td-error",
    ),
    "a return runs on through a termination": (
        EveryVisitMC.update,
        "0 if terminated else ",
        "",
        "constant-step-mc-bias exponential-weights",
    ),
    "visits counted twice": (
        learner.StateValues.step_size,
        "self.N[s] + 1",
        "self.N[s] + 2",
        "incremental-mean every-visit-bias",
    ),
    "TD target undiscounted": (
        TD0.update,
        "self.gamma * ",
        "",
        "expected-td-error",
    ),
    "Sarsa's target undiscounted": (Sarsa.update, "self.gamma * ", "", "expected-updates"),
    "TD target discounted twice": (
        TD0.update,
        "self.gamma * ",
        "self.gamma**2 * ",
        "constant-step-td-bias",
    ),
    "later visits count as first ones": (
        waiting.Episode.visits,
        "seen.add(entry)",
        "pass",
        "incremental-mean",
    ),
    "Q-learning takes the minimum": (
        QLearning.next_value,
        "max(",
        "min(",
        "expected-updates action-value-forms",
    ),
    "Double Q-learning values its own choice": (
        DoubleQLearning.valued,
        "other[b]",
        "mine[b]",
        "textbook-definitions",
    ),
    "Double Q-learning's coin is bent": (
        DoubleQLearning.update,
        "(True, False)",
        "(True, False, False)",
        "textbook-definitions",
    ),
    "Double Q-learning chooses the worst action": (
        DoubleQLearning.valued,
        "max(",
        "min(",
        "textbook-definitions double-q-equal-tables",
    ),
    "Watkins's traces are never cut": (
        WatkinsQLambda.is_greedy,
        "==",
        "<=",
        "textbook-definitions",
    ),
    "Watkins's traces are always cut": (
        WatkinsQLambda.is_greedy,
        "==",
        ">",
        "textbook-definitions watkins-special-cases",
    ),
    "exploration is not averaged": (
        policies.epsilon_greedy_value,
        " / len(row)",
        "",
        "epsilon-greedy-value",
    ),
    "expectation skips an action": (
        policies.FixedPolicy.expectation,
        "range(1, ",
        "range(2, ",
        "expected-sarsa-variance",
    ),
    "lambda and its complement swapped": (
        returns.lambda_backup,
        "(1 - lam) * next_value + lam * next_return",
        "lam * next_value + (1 - lam) * next_return",
        "lambda-return-recursion lambda-error contraction-factors",
    ),
    "lambda and its complement swapped in the forward view": (
        waiting.ForwardView.lambda_returns,
        "(1 - lam) * values[t] + lam * later",
        "lam * values[t] + (1 - lam) * later",
        "textbook-definitions forward-backward true-online",
    ),
    "lambda weights do not fade": (
        returns.lambda_weights,
        "remaining * lam",
        "remaining",
        "lambda-weights",
    ),
    "a sweep reads its own changes": (
        batch.Batch.sweep,
        "list(self.V)",
        "self.V",
        "batch-td batch-mc lambda-one",
    ),
    "a corrected return's trace is not discounted": (
        returns.corrected_return,
        "gamma * traces[t]",
        "traces[t]",
        "corrected-returns-on-policy",
    ),
    "Retrace corrects by the state's value": (
        returns.retrace,
        "returns[t + 1] - values[t + 1]",
        "returns[t + 1] - next_values[t]",
        "corrected-returns-fixed-points",
    ),
    "the double-Q target picks the worst action": (
        returns.double_q_target,
        "[max(",
        "[min(",
        "greedy-targets",
    ),
    "the importance ratio is not divided": (
        OffPolicyMC.ratio,
        " / self.chances[t]",
        "",
        "importance-sampling-unbiased importance-equal-policies",
    ),
    "Tree Backup counts the taken action twice": (
        TreeBackup.branches,
        " - taken * self.Q[s][a]",
        "",
        "tree-backup-fixed-point",
    ),
    "true online Sarsa's trace accumulates": (
        TrueOnlineSarsaLambda.update,
        "(1 - alpha) * E[s][a]",
        "E[s][a]",
        "true-online-sarsa",
    ),
    "Tree Backup's last step is not discounted": (
        TreeBackup.n_step_return,
        "self.gamma * tail",
        "tail",
        "one-step-cases",
    ),
    "linear TD(0) takes each active feature as 1": (
        LinearTD0.update,
        "delta * x",
        "delta",
        "linear-definitions td-fixed-point",
    ),
    "1/sqrt(n) called square-summable": (
        step_sizes.Schedule.squares_converge.fget,
        "> 1",
        ">= 1",
        "robbins-monro",
    ),
}


# The proof comes to these rules late. Quicker mistakes show that it can fail.
COSTLY = {
    "the sequential lambda-return does not reread the table",
    "Double Q-learning values its own choice",
    "Double Q-learning's coin is bent",
    "a decaying epsilon stands still in the target",
    "SarsaLambda's replacing trace keeps some of the old one",
    "WatkinsQLambda's replacing trace keeps some of the old one",
    "Watkins's traces are never cut",
    "Watkins's traces are always cut",
    "NStepSarsa's window one too short",
    "NStepSarsa's window one too long",
}


@pytest.mark.parametrize(
    "mistake", [pytest.param(x, marks=pytest.mark.slow if x in COSTLY else []) for x in MISTAKES]
)
def test_a_broken_rule_fails_its_proofs(mistake, rewrite):
    function, old, new, slugs = MISTAKES[mistake]
    rewrite(function, old, new)
    for slug in slugs.split():
        outcome = ON_CODE[slug].check()
        assert outcome.result == "refuted", f"{slug}: {outcome.detail}"


def test_every_theorem_notices_some_mistake():
    assert {slug for *_, slugs in MISTAKES.values() for slug in slugs.split()} == set(ON_CODE)


def test_a_rule_that_compares_polynomials_is_not_proved_on_one_branch(rewrite):
    rewrite(TD0.update, "else V[s2]", "else max(V[s2], r)")
    outcome = ON_CODE["lambda-zero"].check()
    assert outcome.result == "undecided"
    assert outcome.detail.startswith("a rule compared")
