"""Gym's old API and its new one: which a file expects, and environments that answer in both."""

import ast
import inspect
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

import gymnasium
import numpy as np

from refimpl.errors import InputError
from refimpl.runner.errors import PACKAGE, is_users
from refimpl.runner.source import Source, locate, read_source
from refimpl.runner.stand_ins import instruction_at

SIZES = {"nS": "observation_space", "nA": "action_space"}


def uses_old_api(source: Source) -> bool | None:
    """Whether the file expects four items from `step` and one from `reset`, or else None."""
    steps, resets = set(), set()
    for node in (node for statement in source.statements for node in ast.walk(statement.node)):
        match node:
            case ast.Assign([ast.Tuple(items)], ast.Call(ast.Attribute(_, "step"))):
                if len(items) in (4, 5) and not any(isinstance(x, ast.Starred) for x in items):
                    steps.add(len(items) == 4)
            case ast.Assign([target], ast.Call(ast.Attribute(_, "reset"))):
                resets.add(not isinstance(target, ast.Tuple))
            case ast.Subscript(ast.Call(ast.Attribute(_, "reset"))):
                resets.add(False)
    return all(steps or resets) if steps or resets else None


def inner_attribute(wrapper: Any, name: str) -> Any:
    """Before Gymnasium 1.0, a wrapper showed the public attributes of what it wraps."""
    if name.startswith("_") or "env" not in vars(wrapper):
        raise AttributeError(f"{type(wrapper).__name__!r} object has no attribute {name!r}")
    return getattr(wrapper.env, name)


class _EitherApi:
    """Answers each file in the API that it is written for."""

    _old = True
    _halfway = False  # Gym 0.25 with `new_step_api`, whose `reset` was still the old one
    _mode = None  # of rendering
    _inner: Callable[..., Any]

    def seed(self, seed: int | None = None) -> list[int | None]:
        self._inner().unwrapped.np_random = np.random.default_rng(seed)
        return [seed]

    def render(self, *given: object, **options: object) -> Any:
        """No text, or a black picture where the program has asked for pictures."""
        pictures = "rgb_array" in (*given, *options.values(), self._mode)
        return np.zeros((8, 8, 3), np.uint8) if pictures else ""

    def reset(self, *, return_info: bool = False, **options: Any) -> Any:
        state, info = self._inner().reset(**options)
        old = self._halfway or self._caller_is_old()
        return state if old and not return_info else (state, info)

    def step(self, action: Any) -> tuple[Any, ...]:
        state, reward, terminated, truncated, info = self._inner().step(action)
        if not self._caller_is_old():
            return state, reward, terminated, truncated, info
        if truncated:
            info = {**info, "TimeLimit.truncated": not terminated}
        return state, reward, terminated or truncated, info

    def _caller_is_old(self) -> bool:
        frame = sys._getframe(2)
        while frame.f_back and frame.f_code.co_filename.startswith(PACKAGE):  # it is watched
            frame = frame.f_back
        return bool(self._old and _is_old(frame.f_code.co_filename))


class _Renewed(gymnasium.Wrapper[Any, Any, Any, Any]):
    """Gives the new API to an environment that has the old one, so that Gymnasium can wrap it."""

    def reset(self, **_: Any) -> Any:
        return self.env.reset(), {}

    def step(self, action: Any) -> Any:
        state, reward, done, *_, info = self.env.step(action)
        return state, reward, done, False, info


def renewed(env: Any) -> Any:
    asked = inspect.signature(env.reset).parameters.values()
    old = not any(each.name == "seed" or each.kind is each.VAR_KEYWORD for each in asked)
    return _Renewed(env) if old else env


class Made(_EitherApi):
    """What `make` gives. It shows the inner attributes."""

    def __init__(self, env: Any, old: bool, halfway: bool, mode: Any = None) -> None:
        vars(self).update(_env=env, _old=old, _halfway=halfway, _mode=mode)

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        return type(self._env)

    def __reduce__(self) -> tuple[Any, ...]:
        return Made, (self._env, self._old, self._halfway)

    def __getattr__(self, name: str) -> Any:
        env = self._env
        if name in ("env", "unwrapped"):
            # Versions differ in their number of wrappers, but `hasattr` has to find the last.
            if not hasattr(env, name) and "CALL" in instruction_at(sys._getframe(1)).opname:
                raise AttributeError(name)
            return Made(renewed(getattr(env, name, env)), self._old, self._halfway)
        if name in SIZES:
            return _size(env, name)
        return getattr(env if hasattr(env, name) else env.unwrapped, name)

    def __setattr__(self, name: str, value: Any) -> None:
        name = "initial_state_distrib" if name == "isd" else name
        setattr(
            self._env.unwrapped if hasattr(self._env.unwrapped, name) else self._env, name, value
        )

    def _inner(self) -> Any:
        return self._env


@cache
def in_either_api(real: type) -> type:
    """For an environment or a wrapper that is made from its class, and not by `make`."""

    def inner(env: Any) -> Any:
        return super(_EitherApi, env)

    def attribute(env: Any, name: str) -> Any:
        return _size(env, name) if name in SIZES else inner_attribute(env, name)

    return type(real.__name__, (_EitherApi, real), {"_inner": inner, "__getattr__": attribute})


def _size(env: Any, name: str) -> int:
    return int(getattr(env, SIZES[name]).n)


@cache
def _is_old(filename: str) -> bool:
    with suppress(InputError):
        return (
            is_users(filename) and uses_old_api(read_source(locate(filename, 1).path)) is not False
        )
    return True
