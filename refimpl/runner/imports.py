"""What users' own `import` statements give them during a check. Libraries import as usual."""

import builtins
import collections
import dis
import random
import sys
from collections import abc
from importlib.util import find_spec
from types import FrameType, SimpleNamespace
from typing import Any

import numpy as np

from refimpl.runner import old_pandas
from refimpl.runner.errors import describe_error, is_users
from refimpl.runner.old_gym import gym_module
from refimpl.runner.stand_ins import UNCOMPILED, Inert, Missing, ProgressBar
from refimpl.runner.windows import Widget

# Packages that draw, open windows, lay out text or log to a service. They are never loaded.
DISPLAYS = {
    *("matplotlib", "mpl_toolkits", "seaborn", "plotly", "imageio", "cv2", "IPython", "ipywidgets"),
    *("turtle", "pygame", "pyglet", "pyvirtualdisplay"),
    *("bokeh", "altair", "moviepy", "tabulate", "prettytable", "termcolor", "loguru"),
    *("wandb", "mlflow", "tensorboardX", "torch.utils.tensorboard"),
}
TOOLKITS = {"tkinter", "Tkinter", "customtkinter"}
RETIRED_FROM_NUMPY = {
    "int": int,
    "float": float,
    "float_": np.float64,
    "bool8": np.bool_,
    "Inf": np.inf,
    "infty": np.inf,
    "NINF": -np.inf,
    "NaN": np.nan,
    "NAN": np.nan,
    "Infinity": np.inf,
    "object": object,
    "object0": np.object_,
    "str": str,
    "product": np.prod,
    "round_": np.round,
    "alltrue": np.all,
    "in1d": np.isin,
    "mat": np.asmatrix,
}

_import, _sample_of_sequence = builtins.__import__, random.sample


def redirect_imports() -> None:
    """For the rest of this process, an import that fails is an error only once it is used."""
    vars(builtins)["__import__"] = _redirected
    vars(np).update(RETIRED_FROM_NUMPY)
    vars(collections).update({name: getattr(abc, name) for name in abc.__all__})
    vars(random)["sample"] = _sample


def _redirected(
    name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
) -> Any:
    caller = sys._getframe().f_back
    # Compiled code imports through here too, from whatever frame called it, with a list.
    if not (caller and is_users(caller.f_code.co_filename)) or isinstance(fromlist, list):
        return _import(name, globals, locals, fromlist, level)
    package, names = "" if level else name.partition(".")[0], fromlist or ()
    if not level and (DISPLAYS | TOOLKITS) & {package, name}:
        why = f"it computes with a result of {package}, which a check does not run"
        inert = Widget() if package in TOOLKITS else Inert(why)
        return _starred(_import(name, fromlist=["*"]), package, inert) if "*" in names else inert
    if package == "tqdm" and "*" not in names:
        return ProgressBar()
    if name == "numba" and names and set(names) <= vars(UNCOMPILED).keys():
        return UNCOMPILED
    try:
        if package == "gymnasium" or (package == "gym" and not _is_installed("gym")):
            module = gym_module(name if names else package)
        else:
            module = _import(name, globals, locals, fromlist, level)
    except Exception as error:
        if "*" in names or _is_handled(caller):
            raise
        return Missing(f"it needs {name}, whose import raised {describe_error(error)}")
    if package == "pandas" and not hasattr(sys.modules[package].DataFrame, "append"):
        old_pandas.restore()
    lacking = [n for n in names if n != "*" and not _has(module, n)]
    if not lacking or _is_handled(caller):
        return module
    absent = {n: Missing(f"it needs {n}, which {name} does not have") for n in lacking}
    return SimpleNamespace(**{n: absent[n] if n in absent else getattr(module, n) for n in names})


def _starred(module: Any, package: str, inert: Inert) -> SimpleNamespace:
    """What `import *` takes. Constants, and what it has from other packages, stay real."""
    public = getattr(module, "__all__", [name for name in vars(module) if name[0] != "_"])
    found = {name: getattr(module, name) for name in public}
    own = (k for k, x in found.items() if str(getattr(x, "__module__", "")).startswith(package))
    return SimpleNamespace(**found | {name: getattr(inert, name) for name in own})


def _sample(population: Any, k: int, **options: Any) -> list[Any]:
    """Before Python 3.11, a set or the keys of a dictionary could be sampled."""
    items = tuple(population) if isinstance(population, abc.Set) else population
    return _sample_of_sequence(items, k, **options)


def _is_installed(package: str) -> bool:
    """A bare folder of that name does not count."""
    spec = find_spec(package)
    return spec is not None and spec.has_location


def _has(module: Any, name: str) -> bool:
    """Halfway through a circular import, a submodule is not yet an attribute."""
    return hasattr(module, name) or f"{module.__name__}.{name}" in sys.modules


def _is_handled(frame: FrameType) -> bool:
    """Whether the frame is inside a `try`, and so has its own answer to a failed import."""
    entries = vars(dis.Bytecode(frame.f_code))["exception_entries"]
    return any(entry.start <= frame.f_lasti < entry.end and not entry.lasti for entry in entries)
