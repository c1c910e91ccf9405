import inspect
import textwrap

import pytest


@pytest.fixture
def rewrite(monkeypatch):
    """Change one piece of a function's source for the length of a test, for all its callers."""

    def change(function, old, new):
        source = textwrap.dedent(inspect.getsource(function))
        assert source.count(old) == 1, f"{function.__qualname__} no longer holds {old!r} once"
        defined, source = {}, source.removeprefix("@property\n")
        exec(source.replace(old, new), function.__globals__, defined)
        monkeypatch.setattr(function, "__code__", defined[function.__name__].__code__)

    return change
