import pytest

from refimpl import MDP
from refimpl.algorithms import ALGORITHMS, Trait
from refimpl.algorithms.theorems import Mode
from refimpl.convergence.rows import Row
from refimpl.convergence.running import as_expected, examine_all
from refimpl.convergence.suite import suite, theorem
from refimpl.convergence.verdicts import Doubt
from refimpl.files import write_model
from refimpl.step_sizes import harmonic

# Each learner on the cheapest problem, and a share of the rest. `refimpl verify` runs them all.
QUICK = [row for k, row in enumerate(suite()) if row.problem == "corridor" or k % 20 == 0]


@pytest.mark.parametrize(
    "row",
    [pytest.param(row, marks=[] if row in QUICK else pytest.mark.slow) for row in suite(full=True)],
    ids=lambda row: f"{row.learner} on {row.problem}",
)
def test_row_gets_its_expected_verdict(row):
    found = row.examine().judgement
    assert (found.verdict, found.reason) == (row.expected, row.must_fail)


def test_every_learner_meets_every_kind_of_problem_under_robbins_monro_steps():
    for name in ALGORITHMS:
        rows = [row for row in suite([name]) if not row.must_fail]
        assert {row.problem for row in rows} >= {"triangle", "ladder", "corridor"}
        assert ALGORITHMS[name].has(Trait.BATCH) or all(
            row.settings["alpha"].robbins_monro for row in rows
        )


@pytest.mark.parametrize(
    ("name", "mode", "limit", "cited"),
    [
        ("td0", "fixed", "v_π", True),
        ("sarsa", "fixed", "q_π", True),
        ("sarsa", "ε-greedy", "q*(ε=0.1)", True),
        ("sarsa", "GLIE", "q*", True),
        ("q-learning", "ε-greedy", "q*", True),
        ("n-step-sarsa", "GLIE", "q*", False),
        ("mc-control", "ε-greedy", "q*(ε=0.1)", False),
    ],
)
def test_each_row_has_the_limit_that_theory_names(name, mode, limit, cited):
    row = Row(name, "ladder", mode)
    assert (row.limit.name, theorem(row) is not None) == (limit, cited)


@pytest.mark.parametrize(
    ("name", "problem", "mode", "source"),
    [
        ("td-lambda", "ladder", "fixed", "Jaakkola"),
        ("td-lambda", "triangle", "fixed", None),  # no episode ends
        ("td0", "triangle", "fixed", "Jaakkola"),
        ("sarsa", "ladder", "ε-greedy", "Singh"),
        ("sarsa", "corridor", "ε-greedy", None),  # γ = 1
        ("expected-sarsa", "ladder", "GLIE", "van Seijen"),
        ("expected-sarsa", "ladder", "ε-greedy", None),
        ("q-learning", "corridor", "fixed", "Jaakkola"),  # every policy finishes
        ("q-learning", "cliff", "fixed", "Tsitsiklis"),  # walking into a wall costs for ever
    ],
)
def test_a_theorem_is_cited_only_on_problems_that_it_covers(name, problem, mode, source):
    cited = theorem(Row(name, problem, Mode(mode)))
    assert cited is None if source is None else cited.startswith(source)


def test_no_theorem_covers_an_undiscounted_loop_that_is_free():
    assert theorem(Row("q-learning", "FrozenLake-v1", gamma=1)) is None
    assert theorem(Row("q-learning", "FrozenLake-v1", gamma=0.9)) is not None


@pytest.mark.parametrize("gamma", [0.9, 0.999])
def test_one_over_n_is_slow_but_does_not_fail(gamma):
    """Its error falls as steps^-(1 - γ)."""
    row = Row("q-learning", "triangle", gamma=gamma, changes={"alpha": harmonic()})
    outcome = row.examine(most=50_000)
    assert outcome.steps[-1] == 6 * 2**13  # far enough for a fail to be allowed
    assert as_expected(row, outcome) == "inconclusive"
    assert outcome.judgement.rate.value == pytest.approx(gamma - 1, rel=0.05)


def test_a_discount_three_percent_low_is_a_wrong_limit():
    row = Row("td0", "triangle", changes={"gamma": 0.97 * 0.6})
    outcome = row.examine()
    assert outcome.judgement.reason == "wrong limit"
    assert as_expected(row, outcome) == "fail"
    assert outcome.learned < outcome.expected == row.limit.values[outcome.worst_entry]


def gamble(chance, prize):
    return [(1 - chance, 0, 1, True), (chance, 0, prize, True)]


RARE = {
    "a rare disaster": [[gamble(1e-5, -50_000)]],
    "a rare move to a state worth much": [
        [[(1 - 1e-6, 0, 1, True), (1e-6, 1, 0, False)]],
        [[(1, 0, 1e6, True)]],
    ],
    "two that cancel": [[[(1 - 2e-6, 0, 1, True), (1e-6, 0, 1e6, True), (1e-6, 0, -1e6, True)]]],
    "one that adds up over many steps": [[[(1 - 1e-6, 0, 1, False), (1e-6, 0, -5e4, False)]]],
}


def examined(table, folder, most):
    write_model(MDP.from_table(table, gamma=0.9, start=0), path := folder / "model.json")
    return Row("q-learning", str(path)).examine(most=most).judgement


@pytest.mark.parametrize("table", RARE.values(), ids=RARE)
def test_outcomes_too_rare_to_be_sampled_leave_no_verdict(table, tmp_path):
    found = examined(table, tmp_path, most=8192 * len(table))  # enough for a fail to be allowed
    assert (found.verdict, found.doubt) == ("inconclusive", Doubt.RARE_OUTCOMES)


def test_a_rare_outcome_that_does_not_matter_is_no_obstacle(tmp_path):
    assert examined([[gamble(1e-9, -5)]], tmp_path, most=8192).verdict == "pass"


def test_results_do_not_depend_on_the_number_of_jobs():
    many = [Row(name, "corridor") for name in ("td0", "sarsa", "q-learning", "batch-td")]
    for rows in (many, [Row("td0", "triangle", changes={"lam": None})]):
        one, two = (list(examine_all(rows, seed=5, jobs=jobs)) for jobs in (1, 2))
        assert one == two


@pytest.mark.slow
def test_a_dask_cluster_gives_the_same_results():
    pytest.importorskip("distributed")
    from tests.studies.class_batch import on_dask

    rows = 2 * [Row(name, "corridor") for name in ("td0", "sarsa", "q-learning", "batch-td")]
    alone = list(examine_all(rows, jobs=1))
    with on_dask() as cluster:
        assert list(examine_all(rows)) == alone
        assert cluster.scheduler.n_tasks >= len(rows)
