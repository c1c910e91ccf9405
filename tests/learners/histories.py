"""Random experience in exact fractions, on three states with two actions."""

from fractions import Fraction
from itertools import chain, pairwise

from hypothesis import strategies as st

from refimpl import MDP
from refimpl.experience import Transition

numbers = st.integers(-12, 12).map(lambda k: Fraction(k, 3))
units = st.integers(0, 5).map(lambda k: Fraction(k, 5))
v_tables = st.lists(numbers, min_size=3, max_size=3)
q_tables = st.lists(st.lists(numbers, min_size=2, max_size=2), min_size=3, max_size=3)
pairs = st.tuples(st.integers(0, 2), st.integers(0, 1))
ENDINGS = [(True, False), (False, True), (True, True)]
LONGEST = 6


@st.composite
def episode(draw):
    path = draw(st.lists(pairs, min_size=2, max_size=LONGEST + 1))
    steps = [
        Transition(state, action, draw(numbers), next_state, next_action=next_action)
        for (state, action), (next_state, next_action) in pairwise(path)
    ]
    terminated, truncated = draw(st.sampled_from(ENDINGS))
    return [*steps[:-1], steps[-1]._replace(terminated=terminated, truncated=truncated)]


histories = st.lists(episode(), min_size=1, max_size=3).map(lambda runs: [*chain(*runs)])


def walk(states, rewards, truncated=False):
    """One episode through `states`, whose last is where it ends."""
    steps = [
        Transition(s, 0, r, z, next_action=0)
        for s, r, z in zip(states, rewards, states[1:], strict=False)
    ]
    return [*steps[:-1], steps[-1]._replace(terminated=not truncated, truncated=truncated)]


# States with one, three and two actions.
RAGGED = MDP.from_table(
    [
        [[(0.5, 1, 1.0, False), (0.5, 2, -1.0, False)]],
        [
            [(1.0, 0, 0.0, False)],
            [(0.2, 0, 3.0, True), (0.8, 2, 0.0, False)],
            [(1.0, 1, 0.0, False)],
        ],
        [[(1.0, 0, 2.0, False)], [(1.0, 1, 2.0, False)]],
    ],
    gamma=0.9,
    start=0,
)
