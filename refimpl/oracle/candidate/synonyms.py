"""The names that people give things, and advice on a name that is none of them."""

import re
from collections.abc import Collection, Sequence
from difflib import get_close_matches

COUNT = "(n|num|nb|no|number|total|max|nr)(of)?"
RATE = "(eps(ilon)?|expl(oration|ore)?(rate|prob)?)"
STEP_SIZE = "(alpha|alfa|eta|lr(rate)?|learn(ing)?rate|stepsize)"
START, END = "(start|init(ial)?|max|0)", "(min(imum)?|end|final|floor)"
NEXT, STATE, ACTION = (
    "(next|new|prime|2|p|dash|tp1|nxt|n)",
    "(s|st|state|obs(ervation)?)",
    "(a|act|action)",
)
LEGAL = "(legal|valid|allowed|available)"
PAST = "(prev(ious)?|old|last|cur(r|rent)?)?"

# What a word may stand for, as patterns of its lower-case letters and digits. The first wins.
ROLES = {
    "env": r"\w*env(ironment)?|mdp",
    "episodes": rf"({COUNT})?(train(ing)?)?(episodes?|epochs)(count|num)?|{COUNT}(eps?|games)",
    "alpha": rf"{START}?{STEP_SIZE}{START}?",
    "gamma": r"gamm?a|discount(ing)?(factor|rate)?|rewarddecay|df",
    "epsilon": rf"{START}?{RATE}{START}?",
    "lam": r"(gae|td)?(lam|lamb|lambd|lambda|lambtha|lamda|lmbda?|lmb)(val(ue)?|param)?|tracedecay",
    "n": rf"n(steps?)?|({COUNT})?plan(ning)?(steps?|n|updates)?",
    "seed": r"(random)?seed",
    "policy": r"pi|policy(fn|func(tion)?|matrix|table)?|(behaviou?r(al)?|mu)(policy|probs)?",
    "target": r"target(policy|pi|probs)?|pitarget",
    "features": r"feat(ure)?s?(matrix|table|fn|func(tion)?|map|vectors?)?|phi|basis",
    "n_features": rf"{COUNT}feat(ure)?s|feat(ure)?s?(dim|size)",
    "table": r"(init(ial)?)?[qv](table|tab|values?|vals?|func(tion)?|sa|matrix)?|table|initial"
    r"|(state|action)?values?(function|table)?",
    "n_states": rf"ns|{COUNT}(states?|obs(ervations)?)"
    r"|(states?|obs(ervation)?)(space)?(size|n|dim|num|count)",
    "n_actions": rf"na|{COUNT}actions?|actions?(space)?(size|n|dim|num|count|range)",
    "states": r"states|(state|obs(ervation)?)space",
    "actions": r"(possible|all|legal|valid)?actions|action(list|space)",
    "next-actions": rf"({NEXT}{LEGAL}|{LEGAL}{NEXT})(actions)?|{LEGAL}actions{NEXT}",
    "next-mask": rf"{NEXT}?({LEGAL}|action)mask{NEXT}?|{NEXT}mask|mask{NEXT}",
    "next-info": rf"{NEXT}?info",
    "action_masks": r"actionmasks",
    "legal-actions": r"actionfn|getlegalactions",
    "P": r"p|model|transitions?(probs|model)",
    "rewards": r"rewards|rews",
    "next_state": rf"{NEXT}{STATE}|{STATE}{NEXT}",
    "next_action": rf"{NEXT}{ACTION}|{ACTION}{NEXT}",
    "state": rf"{PAST}{STATE}[0t]?",
    "action": rf"{PAST}{ACTION}[0t]?",
    "reward": r"(r|rew|reward)[1t]?",
    "terminated": r"(is)?(done|terminal|terminated|term)",
    "truncated": r"trunc(ated)?",
    "least-epsilon": rf"{END}{RATE}|{RATE}{END}",
    "least-alpha": rf"{END}{STEP_SIZE}|{STEP_SIZE}{END}",
    "decay": rf"({RATE}|{STEP_SIZE})?decay(rate|factor)?",
    "cap": r"max(imum)?(num)?(episode)?(steps?|t|len(gth)?|iter(ation)?s?|sweeps)(perepisode)?",
    "threshold": r"(conv\w*|stop\w*|err(or)?|eval)?(theta|tol(erance)?|thresh(old)?)|precision",
    "generator": r"rng|generator",
    "side": r"(n|num|grid)?(rows|cols|columns|width|height)|gridsize",
    "settings": r"cfg|conf(ig)?|args|opts?|(hyper|h)?param(eter)?s|settings",
    "transition": r"transition|experience",
    "episode": r"trajectory|episode(data|history|memory)",
    "record": r"stats|statistics|history|metrics|log(ger)?|writer",
    "off": r"verbose|render|plot|show|debug|display",
}
SIZES = {"n_states": "len(P)", "n_actions": "len(P[0])"}  # for a planner
EITHER_END = "terminated | truncated"


def role_of(word: str, others: Collection[str] = ()) -> str | None:
    """What a name in users' code usually stands for. `others` are the names beside it."""
    if word[-1:] in "_1" and (plain := role_of(word[:-1] or "?")) in ("state", "action"):
        later = word[-1] == "_" or f"{word[:-1]}2" not in others  # s, s_ or s0, s1; but s1, s2
        return f"next_{plain}" if later else plain
    letters = "".join(filter(str.isalnum, word.casefold()))
    role = next((role for role, words in ROLES.items() if re.fullmatch(words, letters)), None)
    if word in ("ns", "na"):  # unlike nS and nA
        return {"ns": "next_state", "na": "next_action"}[word] if "s" in others else role
    return role


def advice(name: str, words: Sequence[str], unknown: Sequence[str], known: Collection[str]) -> str:
    """For a function that needs `unknown` parameters. `words` are all of its parameters."""
    translations = {word: _translation(word, known) for word in words}
    passed = {
        word: found or "..." for word, found in translations.items() if found or word in unknown
    }
    taken = dict.fromkeys(
        n for found in passed.values() for n in re.findall(r"\w+", found) if n in known
    )
    call = ", ".join(f"{word}={found}" for word, found in passed.items())
    remark = "  # or `terminated` alone: as your loop has it" * (EITHER_END in passed.values())
    return (
        f"{name} has the unknown parameter{'s' * (len(unknown) > 1)} "
        f"{', '.join(map(repr, unknown))}. Known: {', '.join(known)}. "
        f"Say what it is, with --bind {unknown[0]}=NAME or bind={{{unknown[0]!r}: NAME}}, "
        f"or check an adapter:\n\ndef adapter({', '.join(taken)}):\n"
        f"    return {name if name.isidentifier() else 'candidate'}({call}){remark}"
    )


def _translation(word: str, known: Collection[str]) -> str | None:
    """What a parameter probably stands for, in known names."""
    usual = "terminated" if word == "dones" else role_of(word) or word
    if word in ("done", "dones") and usual in known:
        return EITHER_END
    if "P" in known and usual in SIZES:
        return SIZES[usual]
    return next(iter(get_close_matches(usual, list(known), n=1, cutoff=0.75)), None)
