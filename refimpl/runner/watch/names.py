"""What programs usually call things. A name only suggests where to look; numbers decide."""

import re
from functools import cache


def _named(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


STEP = _named(r".*step(_\w+)?")
MOVE = _named(
    r"_*(\w+_)?(move|transition|act|interact|advance|observe|feedback|sample|play)(_?\w+)?"
    r"|_*(take|do|perform|execute|apply|make)_?action|\w*(ne?xt|new)_?(state|pos)\w*"
)
RESET = _named(r"\w*(reset|start|new_?game|init)\w*")
NEW_EPISODE = _named(r"\w*(reset|restart)\w*")
ACTION = _named(r"a|a_?\w|act|\w*(action|move|direction)\w*")
STATE = _named(r"n?s|s_?\w?|(\w+_)?s|\w*(state|pos|position|loc|location)(_(?!.*rew)\w+|\d)?_?")
TALLY = r"(?!\w*(tot|sum|cum|ep|all|avg|mean|best|max|min|hist|list|run|rewards|size|space))"
REWARD = _named(rf"r|r_?[t12]|r_\w+|_r|next_r|rwd|{TALLY}\w*(rew|recomp)\w*")
SCORE = _named(r"\w*(score|payoff|gain)")  # which is a reward where it comes with a state
PAYMENT = _named(r"r|\w*(reward|cost)\w*")
SHAPING = _named(rf"{TALLY}(?!\w*disc)\w*(reward|shap(e_|ed|ing))\w*")
PRICES = re.compile(r"R|r|(?i:rewards?(_?(table|mat\w*|map|grid))?|r_(table|mat\w*))")
PLAIN_REWARD = _named(r"(next_|step_)?reward")
REWARDS = _named(r"r|rs|(ep\w*_)?rew(ard)?s?(_?(list|hist\w*|buffer|seq\w*|traj\w*))?")
NOW = r"(?:cur(?:r|rent)?_?)?"
# Of the groups in each of these, an earlier one is the likelier.
PLAIN_STATE = _named(rf"({NOW}state)|({NOW}s|s_?t)|({NOW}pos(?:ition)?)")
PLAIN_NEXT_STATE = _named(r"((?:next|new)_?s(?:tate)?|s(?:tate)?_?(?:next|new|prime))|(s2)")
PLAIN_ACTION = _named(rf"({NOW}action)|({NOW}a|a_t)|(act)")
UNIFORM = _named(r"rand|random\w*|uniform|rand(int|range)")
NORMAL = _named(r"\b(randn|(standard_)?normal(variate)?|gauss)\b")
DRAW = _named(r"choices?|rand(int|range|n|)|integers|sample|normal|random|uniform")
POLICY = _named(r"pi(_\w+)?|\w*(polic|prob)\w*")
BEST = _named(r"(nan)?(arg|idx|a)?(max|min)")
METHOD = _named(r".*(sarsa|q.?learn|expect|double|monte|policy|method|algo|mode$|type|first).*|ql?")
FLAG = _named(r"\w*(done|termin|finish|over|end|trunc)\w*")

VALUES = _named(
    r".*(\b|_)(q|v|u)(s|sa|[0-9ab])?(\b|_).*|(.*\.)?q.*|.*(val|table|util|qt|q[a-z]?mat).*"
)
FIELD = _named(r"(count|visit|total|sum|return|trace|elig|num)\w*")  # beside a value, in a record
WEIGHTS = _named(r"(.*\.)?_?(w(_\w+)?|\w*(weight|theta)\w*)")
PREFERENCES = _named(r".*\b(h|\w*(pref|logit|actor|param)\w*)")
ASIDE = _named(r".*\b(lrs?|\w*(alpha|rate|log|delta|update|change)\w*)")  # what α is also part of
SUMMARY = _named(r"avg|average|mean|hist")  # of the tables of several runs
STATE_VALUES = _named(r"(\w+\.)*_?(v|v_\w+|\w*state_?val\w*)")
BOOKKEEPING = _named(
    r"(.*\.)?(?!q_|v_)(e|z|n|c|pi|\w*(reward|length|count|visit|return|sum|total|polic|prob|trace|elig"
    r"|location|position|model|error|hist|score)(?!\w*val)\w*)"
)

SETTINGS = {
    "gamma": _named(r"\w*(gamm?a|disc|γ)\w*|y|g"),
    "alpha": _named(r"\w*(al(ph|f)a|learn\w*rate|step_?size|α)\w*|_?(lr|eta)(_[itk]|_?0)?"),
    "epsilon": _named(r"(\w+_)?(eps|e?psilon|ε|explor|exp_?rate)\w*|e"),
    "lam": _named(r"\w*(la?mb|lamd|lmd|lbd|λ|trace_?decay)\w*|_?lam_?|l"),
    "reward": REWARD,
    "n": _named(r"_?n|n_?steps?|(num_)?steps?(_n|_num)?"),
}
PLAIN_SETTING = _named(r"\w*(gamma|discount|alpha|learning_?rate|epsilon|lambd|lmbd)\w*|lr|eps|lam")
SWEPT = _named(rf"{SETTINGS['alpha'].pattern}|{SETTINGS['lam'].pattern}|\w*planning\w*")
SCHEDULING = _named(r"(?!trace)\w*(decay|min|max|start|end|final|init|list|steps)\w*")


@cache
def is_values(name: str, learned: bool = False) -> bool:
    """Whether a table of this name, which may be `learned` by a step size, likely holds values."""
    other = WEIGHTS.fullmatch(name) or PREFERENCES.fullmatch(name)
    return bool(VALUES.fullmatch(name) or (learned and not other))


@cache
def likeliest(kind: re.Pattern[str], names: tuple[str, ...]) -> str | None:
    """The name that matches the earliest group of `kind`, and of those the shortest."""
    found = ((m.lastindex, len(x), x != x.lower(), x) for x in names if (m := kind.fullmatch(x)))
    return min(found, default=[None])[-1]


def is_plainly(name: str) -> bool:
    """Whether a variable of this name can hardly be anything but a setting."""
    return bool(setting_named(name) and PLAIN_SETTING.fullmatch(name.partition(" ")[0]))


@cache
def setting_named(name: str) -> str | None:
    """The setting that a variable of this name would hold."""
    name = name.partition(" ")[0]
    found = next((key for key, pattern in SETTINGS.items() if pattern.fullmatch(name)), None)
    return None if found != "n" and SCHEDULING.fullmatch(name) else found
