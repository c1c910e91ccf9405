"""Every candidate gets its own right result, however the batch is run."""

import os
import signal
import subprocess
import sys
import time
from contextlib import chdir

import pytest

from refimpl import InputError
from refimpl.oracle.batch import Settings, check_many
from refimpl.oracle.batch.exports import row_of
from refimpl.runner.processes import Meter, kill_family
from tests.batch.submissions import KINDS, MEMORY_LIMIT, hand_in, left_behind, update, working_in

# The slowest kind that ends takes about 0.5 s of processor time.
SETTINGS = Settings("q-learning", time_limit=3, memory_limit=MEMORY_LIMIT)
SAMPLE = ["right-meddler", "right-loop", "sign", "segfault", "hog", "syntax-error"]


def test_each_kind_gets_its_own_result(tmp_path):
    """The study `class_batch` adds the kind that spins, which takes longer to prove."""
    with chdir(tmp_path):
        due = hand_in(tmp_path, [kind for kind in KINDS if kind != "spins"])
        seen = []
        results = check_many(due, SETTINGS, jobs=2, watch=seen.append)
        assert {row.candidate: row[1:3] for row in map(row_of, results)} == due
        assert [result.candidate for result in results] == list(due)
        assert len(seen) == len(due)
        assert left_behind(tmp_path) == []
        assert not list(tmp_path.glob("__pycache__"))


@pytest.mark.slow
def test_results_are_the_same_with_1_job_2_jobs_and_dask(tmp_path):
    with chdir(tmp_path):
        due = hand_in(tmp_path, [*SAMPLE, *(k for k in KINDS if k not in [*SAMPLE, "spins"])])
        sample = list(due)[: len(SAMPLE)]
        results = check_many(due, SETTINGS, jobs=2)[: len(SAMPLE)]
        assert check_many(sample, SETTINGS, jobs=1) == results

    pytest.importorskip("distributed")
    from tests.studies.class_batch import on_dask

    with on_dask() as cluster, chdir(tmp_path):
        assert check_many(sample, SETTINGS) == results
        assert cluster.scheduler.n_tasks >= len(SAMPLE)


def test_time_spent_waiting_for_a_processor_is_not_charged():
    """Four share one core, so each gets a quarter of the time on the clock at most."""
    if not hasattr(os, "sched_setaffinity"):
        pytest.skip("needs processor affinity")
    spinners = [subprocess.Popen(["sh", "-c", "while :; do :; done"]) for _ in range(4)]
    try:
        for spinner in spinners:
            os.sched_setaffinity(spinner.pid, [min(os.sched_getaffinity(0))])
        started, meter = time.monotonic(), Meter(spinners[0].pid)
        while meter.seconds < 0.1:
            time.sleep(0.05)
            meter.look()
        assert meter.seconds < (time.monotonic() - started) / 2
    finally:
        for spinner in spinners:
            kill_family(spinner.pid)
            spinner.wait()


@pytest.mark.parametrize(
    ("count", "number"), [(6, signal.SIGINT), (1, signal.SIGTERM), (2, signal.SIGKILL)]
)
def test_an_interrupted_run_leaves_nothing_behind(tmp_path, tmp_path_factory, count, number):
    top = "import os, pathlib, signal\nos.fork() or signal.pause()"
    copies = tmp_path_factory.mktemp("copies")
    for k in range(count):
        stuck = "pathlib.Path('started').touch(); signal.pause()"
        (tmp_path / f"s{k}.py").write_text(update(stuck, top))
    (tmp_path / "old.csv").write_text("kept")
    names = [f"s{k}.py:train" for k in range(count)]
    options = ["--jobs", "2", "--csv", "old.csv", "--junit", "new.xml"]
    command = [sys.executable, "-m", "refimpl", "check", "q-learning", *names, *options]
    with subprocess.Popen(
        command,
        cwd=tmp_path,
        env={**os.environ, "TMPDIR": str(copies)},
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # as in a terminal
    ) as run:
        while not list(copies.glob(f"*/*{tmp_path}/started")) and run.poll() is None:
            time.sleep(0.02)
        assert len(working_in(tmp_path)) >= 3
        os.killpg(run.pid, number)  # as a terminal does
        _, errors = run.communicate(timeout=20)  # the candidates would take 30 s at least
    assert run.returncode == (-number if number == signal.SIGKILL else 130)
    assert errors.strip() == b""
    assert left_behind(tmp_path) == []
    assert (tmp_path / "old.csv").read_text() == "kept"
    assert [path.name for path in tmp_path.iterdir() if path.suffix != ".py"] == ["old.csv"]
    assert not list(copies.iterdir())


@pytest.mark.parametrize(
    "wrong",
    [
        {"algorithm": "q"},
        {"assume": "x"},
        {"seed": -1},
        {"time_limit": 0},
        {"timeout": float("nan")},
    ],
)
def test_a_wrong_setting_is_refused_before_any_candidate_runs(wrong):
    with pytest.raises(InputError):
        Settings(**{"algorithm": "td0", **wrong})
