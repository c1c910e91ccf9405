import pytest

from tests.trials.judging import all_mutants, judge

# Chosen for being short. The study in tests/studies/ mutates everything.
SAMPLE = ["td0_scheduled", "evaluation_linear"]
COSTLY = ["TDLambda", "lambda_recursive", "sarsa_rows"]


@pytest.mark.parametrize(
    "definition", [*SAMPLE, *(pytest.param(name, marks=pytest.mark.slow) for name in COSTLY)]
)
def test_mutants_are_caught_exactly_when_they_change_behaviour(definition):
    chosen = [pair for pair in all_mutants() if pair[1].definition == definition][::5]
    results = [judge(*pair) for pair in chosen]
    assert any(result.behaviour == "silent" for result in results)
    assert [r for r in results if (r.behaviour == "same") != (r.verdict == "pass")] == []


@pytest.mark.parametrize(
    ("definition", "change", "behaviour"),
    [
        ("td0_in_place", "gamma * table[next_state] -> table[next_state]", "silent"),
        ("td0_in_place", "target = reward if", "raises"),
        ("evaluation_two_arrays", "V = new -> pass", "hangs"),
        ("value_iteration_in_place", "1 -> 2", "same"),  # any first delta starts the loop
    ],
)
def test_behaviour_is_classified(definition, change, behaviour):
    [pair] = [(s, m) for s, m in all_mutants() if m.definition == definition and change in m.name]
    result = judge(*pair)
    assert result.behaviour == behaviour
    assert result.verdict == {"same": "pass", "raises": "inconclusive"}.get(behaviour, "fail")
