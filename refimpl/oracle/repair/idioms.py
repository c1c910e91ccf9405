"""Says how usual a line of code is, so that edits which restore a usual form are tried first.

Each name is read as its role, so `table[next_obs]` is `Q[s2]`. A phrase is a few words in a row,
and is usual if it stands in `idioms.txt` or elsewhere in the user's file. This only orders edits.
"""

import builtins
import keyword
import re
from collections import Counter
from functools import cache, lru_cache
from importlib.resources import files

import numpy as np

from refimpl.runner.watch import names

Phrase = tuple[str, ...]

ODD, MOST_ODD = 0.25, 8  # the cost of each odd phrase that an edit brings in, and how many count
MENDED, MOST_MENDED = 0.5, 6  # the gain for each that it turns into a usual one
INVENTED = 0.65  # the cost of each word that goes, as a slip seldom makes much up
MISSING = 1.75  # the gain for a whole idiom that the file lacks

LATER = re.compile(
    r"_?(next|new|nxt|prime)_?|(?<=[a-z])_?(tp?)?[12_]$|(?<=^[sa])_?[pn]$|^n(?=s$|ac|sta)"
)
ROLES = {
    "s": r"(\w+_)?(s|s_?t|state|obs|observation|cell|pos|position|loc)s?(_idx|_index)?",
    "a": r"(?!p[ir]?_|prob)(\w+_)?(a|a_?t|act|action|move)s?(_idx|_index)?",
    "terminated": r"\w*term(inated|inal|inations?|inateds|inals|s)?",
    "truncated": r"\w*(trunc|timeout)\w*",
    "done": r"(\w+_)?(dones?|over|finished|ended)",
    "error": r"\w*(delta|err|δ)\w*|td|diff|change",
    "target": r"\w*target",
    "G": r"g|g_?t|ret|gae|\w*gaelam|running\w*|(\w+_)?return_?",
    "r": r"r|r_?t|rew|rews|rwd|payoff|(\w+_)?rewards?",
    "E": r"e[st]?|e_\w{1,2}|z|\w*(trace|elig)(?!\w*decay)\w*",
    "N": r"n_?sa?|\w*(count|visits)\w*",
    "p": r"(p|pi|pr)(_a)?|\w*(prob|policy)\w*",
    "theta": r"theta|tol\w*|threshold",
    "t": r"t|i|j|k|tau|idx|step",
    "Q": r"[quv]|[qv]_?(table|values?|vals?|func\w*|new|old)|table|values?",
}
CAPITALS = {"N": "N", "T": "T", "nS": "size", "nA": "size", "n": "n"}
SIZE = re.compile(r"(n|num|nb)_?(states|actions)|(state|action)_size")
# A name that says nothing gets its role from its place in these.
CALLS = (
    re.compile(
        r"(?P<s2>\w+), *(?P<r>\w+), *((?P<done>\w+)(, *\w+)?|(?P<terminated>\w+), *"
        r"(?P<truncated>\w+), *\w+) *= *[\w.]*step\((\w+, *)?(?P<a>\w+)?"
    ),
    re.compile(r"(?P<s>\w+)(, *\w+)? *= *[\w.]*reset\("),
    re.compile(r"for (?P<p>\w+), *(?P<s2>\w+), *(?P<r>\w+), *(?P<done>\w+) in"),
)
METHODS = {"values", "get", "clear", "add", "reverse", "step", "pop", "randrange"}
WORD = re.compile(r"\d+\.?\d*|\w+\(?|[-+*/<>=!%@]+|[][(),:]")
SPELLINGS = [
    (re.compile(old), new)
    for old, new in {
        r"#.*|\b(self|np|numpy|random|rng)\.|, *:(?=])|\.0\b|\[[tik]](?!\[)": "",
        r"]\[": ",",
        r"\b1e-\d+|\b0\.000+1": "theta",
        r"\[\(([^()]*)\)]": r"[\1]",
    }.items()
]


@cache
def role(name: str) -> str:
    """What a variable of this name stands for, or `x`."""
    name = name.rpartition(".")[2].partition("[")[0]
    if name in CAPITALS or SIZE.fullmatch(name := name.lower()):
        return CAPITALS.get(name, "size")
    if names.is_plainly(name):
        return names.setting_named(name) or "x"
    for spelling in (name, LATER.sub("", name)):
        for found in (found for found, words in ROLES.items() if re.fullmatch(words, spelling)):
            return found + "2" * (found in ("s", "a", "Q") and bool(LATER.search(name)))
    return names.setting_named(name) or "x"


@cache
def _word(text: str) -> Phrase:
    name = text.removesuffix("(")
    if keyword.iskeyword(name) or not name.isidentifier():
        return (name, "(") if name and name != text else (text,)
    if name == text:
        return (role(name),)
    known = name in METHODS or any(name in vars(each) for each in (builtins, np, np.random))
    return name if known else "f", "("


@lru_cache(maxsize=4096)
def phrases(line: str) -> frozenset[Phrase]:
    """Those of a line, with its punctuation and without. The whole line is one too."""
    for old, new in SPELLINGS:
        line = old.sub(new, line)
    words = ("^", *(word for text in WORD.findall(line) for word in _word(text)), "$")
    bare = tuple(word for word in words if word not in "()[],")
    runs = ((words, 2), (words, 3), (bare, 3), (bare, 4))
    return frozenset([words, *(w[k : k + n] for w, n in runs for k in range(len(w) - n + 1))])


@cache
def _idioms() -> frozenset[Phrase]:
    lines = files(__package__).joinpath("idioms.txt").read_text("utf-8").splitlines()
    return frozenset().union(*map(phrases, lines))


class Usage:
    """The phrases of one file."""

    def __init__(self, lines: list[str]) -> None:
        found = (match for pattern in CALLS for match in pattern.finditer("".join(lines)))
        named = {name: part for each in found for part, name in each.groupdict().items() if name}
        self.aliases = {name: x for name, x in named.items() if role(name) in ("x", "gamma")}
        self.counts = Counter(phrase for line in lines for phrase in self._phrases(line))

    def role(self, name: str) -> str:
        return role(self.aliases.get(name, name))

    def _phrases(self, text: str) -> frozenset[Phrase]:
        if self.aliases:
            text = re.sub(r"\w+", lambda word: self.aliases.get(word[0], word[0]), text)
        return frozenset[Phrase]().union(*map(phrases, text.splitlines()))

    def cost(self, old: str, new: str) -> float:
        """Of changing these lines. It is below zero if they become more usual."""
        before, after = self._phrases(old), self._phrases(new)
        gone, come, idioms = before - after, after - before, _idioms()
        odd = sum(not self.counts[phrase] for phrase in come - idioms)
        was_odd = sum(self.counts[phrase] == 1 for phrase in gone - idioms)
        mended = min(len(come) - odd, was_odd)
        missing = any(not self.counts[phrase] and "x" not in phrase for phrase in come & _lines())
        gain = MENDED * min(mended, MOST_MENDED) + MISSING * (missing and not gone & _lines())
        words, kept = (Counter(re.findall(r"\w+", text.partition("#")[0])) for text in (old, new))
        gain -= INVENTED * max(0, (words - kept).total() - 1)
        return ODD * min(max(0, odd - (was_odd - mended) / 2), MOST_ODD) - gain


@cache
def _lines() -> frozenset[Phrase]:
    return frozenset(phrase for phrase in _idioms() if phrase[0] + phrase[-1] == "^$")
