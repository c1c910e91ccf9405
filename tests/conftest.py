import gc
import json
import sys
from dataclasses import dataclass

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


def pytest_collection_finish():
    gc.freeze()  # or every full collection would walk all that the tests have imported


@pytest.fixture(autouse=True, scope="session")
def no_patch_search():
    """The suite plants hundreds of faults. A test that wants a patch asks for `patching`."""
    from refimpl.oracle.repair import search

    seconds, search.SECONDS = search.SECONDS, 0
    return seconds


@pytest.fixture
def patching(monkeypatch, no_patch_search):
    monkeypatch.setattr("refimpl.oracle.repair.search.SECONDS", no_patch_search)


@dataclass
class Finished:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(monkeypatch, capsys):
    """Run the `refimpl` program in this process."""
    from refimpl.cli.app import main

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["refimpl", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return Finished(ended.value.code or 0, *capsys.readouterr())

    return run
