"""Which algorithms a name in users' code, such as `sarsa_lambtha`, says that it is."""

import re

FEATURES = r".*(approx|linear|semigrad|tilecod)"
# The first pattern that is found in a name decides. The plainest reading comes first.
CLAIMS = {
    rf"^(?={FEATURES})(?!.*(nstep|expected|diff|trueonline)).*sarsa": "linear-sarsa",
    rf"^(?={FEATURES})(?!.*(nstep|trueonline)).*td": "linear-td0 linear-td-lambda",
    rf"{FEATURES}|deep": "function-approximation",
    r"(value|policy)iter": "optimal-values",
    r"offpolicy.*(mc|monte)|(mc|monte).*(offpolicy|importance)": "off-policy-mc",
    r"doubleq": "double-q-learning double-q-target",
    r"dynaq|^dyna(agent)?$": "dyna-q",
    r"watkins|q(learning)?lam": "watkins-q-lambda",
    r"treebackup": "tree-backup",
    r"(^e|exp|expected)sarsa|sarsaexp": "expected-sarsa n-step-expected-sarsa",
    r"sarsamax|qlearn": "q-learning watkins-q-lambda",
    r"sarsalam|lam\w*sarsa": "sarsa-lambda true-online-sarsa-lambda",
    r"nstep\w*sarsa|sarsa\w*nstep": "n-step-sarsa",
    r"sarsa": "sarsa sarsa-lambda n-step-sarsa",
    r"tdlam": "td-lambda offline-td-lambda true-online-td-lambda offline-lambda-return",
    r"nstep\w*td|td\w*nstep": "n-step-td offline-n-step-td",
    r"td(0|zero)": "td0 batch-td",
    r"(^mc|montecarlo).*(control|greedy|exploringstart)|glie": "mc-control",
    r"firstvisit": "mc-first-visit mc-control",
    r"everyvisit": "mc-every-visit mc-control",
    r"^mc(pred|eval|estim|state|agent|$)|montecarlo": (
        "mc-first-visit mc-every-visit mc-control batch-mc"
    ),
    r"^(?!truncated|partial).*(policyeval|evaluatepolicy)": "policy-evaluation",
    r"gae$|^gae|generali[sz]edadv": "gae",
    r"vtrace": "vtrace",
    r"retrace": "retrace",
    r"lambda\w*return": "lambda-return",
    r"nstep\w*return": "n-step-return",
    r"discount(ed)?(return|reward)|(return|reward)s?togo": "discounted-return",
}


def claimed(name: str) -> list[str]:
    """The algorithms that the name may stand for. Most names claim none."""
    plain = letters(name)
    return next((names for words, names in CLAIMS.items() if re.search(words, plain)), "").split()


def letters(name: str) -> str:
    """A name without its case, spaces and punctuation."""
    return "".join(filter(str.isalnum, name.casefold().replace("λ", "lambda")))
