"""A process is held to its limits together with all that it starts."""

import os
import time

import psutil

from refimpl.runner.isolation import Limits, run_isolated


def test_memory_that_forks_share_counts_once():
    def work(_):
        shared = b"x" * 2**27
        for _ in range(8):
            if not os.fork():
                time.sleep(30)
        time.sleep(0.5)
        return len(shared)

    megabytes = psutil.Process().memory_info().rss / 2**20 + 400
    assert run_isolated(work, Limits(megabytes=megabytes), None) == 2**27
