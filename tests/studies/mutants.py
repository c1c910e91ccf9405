"""Does the oracle catch mistakes that nobody listed?

python -m tests.studies.mutants [--seed 0] [--every 1] [--jobs 1] [WORD ...]

Words select the mutants whose name holds them all. Exits with 1 if under 99% are caught.
"""

import argparse
import sys
from collections import Counter

from joblib import Parallel, delayed

from tests.trials.judging import all_mutants, judge


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--every", type=int, default=1, help="take only every so many")
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    pairs = enumerate(all_mutants())
    chosen = [k for k, (_, mutant) in pairs if all(word in mutant.name for word in options.words)]
    work = (delayed(judge_number)(k, options.seed) for k in chosen[:: options.every])
    results = []
    for result in Parallel(options.jobs, return_as="generator")(work):
        results.append(result)
        if result.survived or (result.behaviour == "same" and result.verdict != "pass"):
            print(f"{result.behaviour}, yet {result.verdict}: {result.name}", flush=True)
    for (does, verdict), count in sorted(
        Counter((r.behaviour, r.verdict) for r in results).items()
    ):
        print(f"{does:7} {verdict:13} {count:5}")
    changed = [result for result in results if result.behaviour != "same"]
    caught = sum(not result.survived for result in changed)
    print("by kind:", dict(Counter(result.kind for result in results)))
    print(f"{caught} caught of the {len(changed)} that change behaviour, of {len(results)} mutants")
    sys.exit(not changed or caught < 0.99 * len(changed))


def judge_number(number, seed):
    """A mutant points into a syntax tree, so a worker process must make its own."""
    return judge(*all_mutants()[number], seed)


if __name__ == "__main__":
    main()
