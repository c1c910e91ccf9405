"""What is mutated, and which tests may notice."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Area:
    sources: str  # patterns under refimpl/
    tests: str  # pytest's arguments
    longest: float = 0.5  # CPU seconds: a slower test takes no part

    def files(self):
        found = {
            path
            for pattern in self.sources.split()
            for path in Path("refimpl").glob(f"{pattern}.py")
        }
        # numba runs these, and would compile anew for each mutant.
        return sorted(path for path in found if not path.name.startswith(("compiled", "__")))


AREAS = {
    "learners": Area(
        "learners/* returns policies step_sizes experience mdp/simulator",
        "tests/learners tests/mdp",
    ),
    "flattening": Area("fast/*", "tests/fast tests/learners/test_builds.py"),
    "statistics": Area(
        "convergence/verdicts convergence/estimates convergence/study",
        "tests/convergence/test_verdicts.py tests/convergence/test_thresholds.py",
    ),
    "oracle": Area(
        "oracle/tolerance oracle/questions oracle/diagnosis oracle/checking oracle/actions "
        "oracle/decisions oracle/draws oracle/frequencies oracle/followups",
        # Not the guard's tests, which a busy machine might fail in place of a mutant.
        "tests/oracle --ignore=tests/oracle/test_guard.py",
        longest=0.3,
    ),
    "solvers": Area(
        "solvers/automatic solvers/backup solvers/bellman solvers/certificate solvers/driver "
        "solvers/episodic solvers/exact solvers/failures solvers/improvement solvers/linear "
        "solvers/long_run solvers/lookahead solvers/moments solvers/results solvers/structure "
        "solvers/textbook solvers/band solvers/elimination solvers/threads",
        "tests/solvers",
        longest=3,
    ),
    # These only propose values, which the solvers then certify or improve.
    "sweeps": Area(
        "solvers/*sweep* solvers/extrapolation solvers/ordering",
        "tests/solvers",
        longest=3,
    ),
}
