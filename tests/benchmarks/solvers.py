"""`solve` against quantecon's `DiscreteDP`, both to a true error of 1e-8, on one core.

    OPENBLAS_NUM_THREADS=1 python -m tests.benchmarks.solvers [--help]

Each side gets its model built beforehand. The peer gets its quickest method and `k` for each case.
"""

import argparse
import multiprocessing
import os
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.sparse import csr_matrix

from refimpl import fast
from refimpl.mdp.arrays import owners
from refimpl.solvers import solve
from tests.benchmarks.solver_cases import TUNED, random_sparse
from tests.benchmarks.solver_held_out import HELD_OUT

ERROR = 1e-8
PEER_SETTINGS = [{"method": "mpi", "k": k} for k in (20, 10, 40, 5, 80, 160, 2, 320, 1000)]
PEER_SETTINGS += [{"method": "vi"}, {"method": "pi"}]
LOADING = """
import time, refimpl.problems, refimpl.solvers
began = time.process_time()
refimpl.solve(refimpl.problems.random_mdp(1000))
print(time.process_time() - began)
"""


def seconds(job):
    began = time.process_time()
    job()
    return time.process_time() - began


def peer_model(mdp):
    """Termination becomes a move to one more state, which absorbs."""
    from quantecon.markov import DiscreteDP

    size, pair, extra = mdp.n_states, owners(mdp.first_outcome), int(mdp.terminated.any())
    rows = np.append(pair, [mdp.n_pairs] * extra).astype(np.int32)
    columns = np.append(np.where(mdp.terminated, size, mdp.next_state), [size] * extra)
    chances = np.append(mdp.probability, [1.0] * extra)
    moves = csr_matrix(
        (chances, (rows, columns.astype(np.int32))), (mdp.n_pairs + extra, size + extra)
    )
    reward = np.append(np.bincount(pair, mdp.probability * mdp.reward), [0.0] * extra)
    first = np.append(mdp.first_pair, [mdp.n_pairs + 1] * extra).astype(np.int64)
    state = owners(first)
    return DiscreteDP(reward, moves, mdp.gamma, state, np.arange(len(state)) - first[state])


def run_peer(model, settings):
    # Its values are within half its epsilon of the truth.
    return model.solve(epsilon=2 * ERROR, max_iter=10**7, **settings).v


def trial(job, cap):
    """The job's time and result, from a child process that is ended after `cap` seconds of CPU."""
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe(duplex=False)

    def child():
        signal.setitimer(signal.ITIMER_PROF, cap)
        began = time.process_time()
        result = job()
        spent = time.process_time() - began
        signal.setitimer(signal.ITIMER_PROF, 0)
        theirs.send((spent, result))

    process = context.Process(target=child)
    process.start()
    theirs.close()
    try:
        return ours.recv()
    except EOFError:
        return None
    finally:
        process.join()


def quickest_peers(model, truth):
    """The peer's quickest accurate settings. One that falls far behind is stopped."""
    finished, cap = [], 60.0
    for settings in PEER_SETTINGS:
        outcome = trial(partial(run_peer, model, settings), cap)
        if outcome and np.abs(outcome[1][: len(truth)] - truth).max() <= ERROR:
            finished.append((outcome[0], settings))
            cap = min(cap, 1.2 * outcome[0] + 0.02)
    # A child's clock ticks in milliseconds, so close calls are settled by the repeats.
    least = max(min(spent for spent, _ in finished), 0.001)
    return least, [settings for spent, settings in finished if spent <= 1.15 * least + 0.008]


def solve_with(mdp, compiled, fresh=False):
    with setting(compiled):
        return solve(replace(mdp) if fresh else mdp, tolerance=ERROR)


@contextmanager
def setting(compiled):
    before = os.environ.get("REFIMPL_FAST", "")
    os.environ["REFIMPL_FAST"] = str(int(compiled))
    try:
        yield
    finally:
        os.environ["REFIMPL_FAST"] = before


def compare(mdp, builds):
    """The least time of each side over interleaved repeats, and the peer's best setting."""
    # The reference is certified some ten times tighter, and the peer must agree with it too.
    truth, model = solve(mdp).v, peer_model(mdp)
    for compiled in builds:
        assert np.abs(solve_with(mdp, compiled).v - truth).max() <= ERROR
    rough, peers = quickest_peers(model, truth)
    jobs = [partial(solve_with, mdp, compiled) for compiled in builds]
    jobs += [partial(solve_with, mdp, builds[-1], fresh=True)]
    jobs += [partial(run_peer, model, settings) for settings in peers]
    repeats = int(np.clip(0.5 / rough, 2, 25))
    least = np.min([[seconds(job) for job in jobs] for _ in range(repeats)], axis=0)
    ours, theirs = np.split(least, [len(builds) + 1])
    return ours[:-1], ours[-1], theirs.min(), peers[theirs.argmin()]


def warm_up():
    """Load both sides' compiled code, and report what ours costs a fresh process."""
    for method in ("mpi", "vi", "pi"):
        run_peer(peer_model(random_sparse(20)), {"method": method})
    if not fast.available():
        return
    with tempfile.TemporaryDirectory() as cache:
        settings = os.environ | {"NUMBA_CACHE_DIR": cache, "REFIMPL_FAST": "1"}
        cold, warm = (
            float(subprocess.check_output([sys.executable, "-c", LOADING], env=settings))
            for _ in range(2)
        )
    print(f"Not counted below: numba compiles in {cold:.2f} s, and later loads in {warm:.2f} s.\n")


def table(families, largest, only):
    builds = [False, True] if fast.available() else [False]
    names = ["scipy", "numba"][: len(builds)]
    heads = ["Case", "States", "Peer's best", "Peer, ms"]
    heads += [f"{name}{unit}" for name in names for unit in (", ms", " ratio")] + ["First call, ms"]
    print("| " + " | ".join(heads) + " |\n|---|" + "--:|" * (len(heads) - 1))
    ratios = []
    for family, (sizes, make) in families.items():
        for size in (size for size in sizes if size <= largest and only in family):
            mdp = make(size)
            ours, fresh, theirs, settings = compare(mdp, builds)
            cells = [family, f"{mdp.n_states:,}", " ".join(map(str, settings.values()))]
            cells.append(f"{1e3 * theirs:.1f}")
            cells += [text for t in ours for text in (f"{1e3 * t:.1f}", f"{theirs / t:.2f}")]
            print("| " + " | ".join([*cells, f"{1e3 * fresh:.1f}"]) + " |", flush=True)
            ratios += [theirs / ours] * (mdp.n_states >= 1000)
    print()
    for name, column in zip(names, zip(*ratios, strict=True), strict=False):
        mean = statistics.geometric_mean(column)
        print(
            f"{name}, from 1,000 states: least ratio {min(column):.2f}, geometric mean {mean:.2f}"
        )
    print()


def main(arguments=()):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--largest", type=int, default=100_000, help="skip larger cases")
    parser.add_argument("--only", default="", help="run the families whose name has this text")
    options = parser.parse_args(arguments)
    warm_up()
    for title, families in (("Tuned on", TUNED), ("Held out", HELD_OUT)):
        print(f"{title}:\n")
        table(families, options.largest, options.only)


if __name__ == "__main__":
    main(sys.argv[1:])
