"""The names that people give their parameters, and the adapter that would translate them."""

from collections.abc import Collection, Sequence
from difflib import get_close_matches

USUAL = {
    "episodes": "num_episodes n_episodes nb_episodes max_episodes total_episodes episode_count",
    "alpha": "lr learning_rate",
    "gamma": "discount discount_factor discount_rate",
    "epsilon": "eps exploration_rate",
    "lam": "lambda_ lambd lmbda lamda gae_lambda trace_decay",
    "n": "n_steps n_step",
    "policy": "pi",
    "table": "Q V q v q_table Q_table",
    "state": "s obs",
    "action": "a",
    "reward": "r",
    "next_state": "s2 s_ s_next s_prime next_s next_obs new_state",
    "next_action": "a2 a_ a_next a_prime next_a",
    "terminated": "done dones terminal",
    "n_states": "nS num_states",
    "n_actions": "nA num_actions",
}
SYNONYMS = {word: name for name, words in USUAL.items() for word in words.split()}
SIZES = {"n_states": "len(P)", "n_actions": "len(P[0])"}  # for a planner


def meaning_of(word: str, known: Collection[str]) -> str | None:
    """The known name that a parameter probably stands for."""
    if (usual := SYNONYMS.get(word, word)) in known:
        return usual
    return next(iter(get_close_matches(word, list(known), n=1, cutoff=0.75)), None)


def advice(name: str, words: Sequence[str], unknown: Sequence[str], known: Collection[str]) -> str:
    """For a function that needs `unknown` parameters. `words` are all of its parameters."""
    taken, passed = [], []
    for word in words:
        size = SIZES.get(SYNONYMS.get(word, word)) if "P" in known else None
        if meant := "P" if size else meaning_of(word, known):
            taken.append(meant)
        if meant or word in unknown:
            passed.append(f"{word}={size or meant or '...'}")
    hints = [f"{word!r} may be {meant}" for word in unknown if (meant := meaning_of(word, known))]
    if {"done", "dones"} & set(unknown) and "terminated" in known:
        hints.append("an episode's end is told by terminated and truncated")
    if "env" in unknown and "P" in known:
        hints.append("a planner is given no environment, only its table P")
    return (
        f"{name} has the unknown parameter{'s' * (len(unknown) > 1)} "
        f"{', '.join(map(repr, unknown))}{''.join(f'; {hint}' for hint in hints)}. "
        f"Known: {', '.join(known)}. Use those names, or check an adapter:\n\n"
        f"def adapter({', '.join(dict.fromkeys(taken))}):\n"
        f"    return {name if name.isidentifier() else 'candidate'}({', '.join(passed)})"
    )
