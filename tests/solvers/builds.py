"""A fixture that runs a test with and without numba."""

import pytest

from refimpl import fast
from refimpl.solvers import sweep_start


@pytest.fixture(params=["scipy", "numba"])
def build(request, monkeypatch):
    """Each way to sweep, whatever the size of the model."""
    if request.param == "scipy":
        monkeypatch.setenv("REFIMPL_FAST", "0")
    elif not fast.available():
        pytest.skip("numba is not available")
    monkeypatch.setattr(sweep_start, "WORTH_COMPILING", 0)
    return request.param
