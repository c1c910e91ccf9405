"""How the simulator divides [0, 1) among starts and outcomes."""

from refimpl import MDP
from refimpl.mdp.simulator import Simulator


def outcomes(*probabilities):
    return [(p, 1, float(k), False) for k, p in enumerate(probabilities)]


ROWS = [outcomes(1), outcomes(*10 * [0.1]), outcomes(0.5, 0.25, 0.25)]
MODEL = MDP.from_table([ROWS, ROWS[1:2], ROWS[:1]], gamma=0.5, start=0)


def drawing(*numbers):
    return iter(numbers)


def test_pairs_of_any_length_have_their_own_running_sums():
    step = Simulator.of(MODEL).step
    assert [step(0, 1, drawing((k + 0.5) / 10))[1] for k in range(10)] == [*range(10)]
    assert [step(0, 2, drawing(u))[1] for u in (0.49, 0.5, 0.74, 0.75)] == [0, 1, 1, 2]


def test_the_largest_draw_stays_within_its_pair():
    """Ten times 0.1 adds up to 1 - 2⁻⁵³, which is a possible draw."""
    step = Simulator.of(MDP.from_table([ROWS[1:2], ROWS], gamma=0.5)).step
    assert [step(s, s, drawing(1 - 2**-53))[1] for s in (0, 1)] == [9, 9]


def test_a_sure_outcome_uses_no_random_number():
    assert Simulator.of(MODEL).step(0, 0, drawing()) == (1, 0, False, False)
    later = MDP.from_table([ROWS[1:2], ROWS], gamma=0.5)
    assert Simulator.of(later).step(1, 0, drawing()) == (1, 0, False, False)


def test_exploring_starts_ignore_the_models_start_but_not_its_reach():
    for exploring, expected in ((False, [0, 0, 0]), (True, [0, 1, 1])):
        simulator = Simulator.of(MODEL, exploring_starts=exploring)
        assert [simulator.reset(drawing(u)) for u in (0.49, 0.5, 0.99)] == expected


def test_the_time_limit_counts_from_the_first_step():
    step = Simulator.of(MODEL, max_steps=2).step
    assert [step(0, 0, drawing())[3] for _ in range(2)] == [False, True]
