"""One way to understand a piece of code: what its names stand for, and which forms it expects."""

import dis
import inspect
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import pairwise
from types import CodeType, FunctionType
from typing import Any

from refimpl.errors import InputError, require_known
from refimpl.oracle.candidate.signature import name_of, parameters_of
from refimpl.oracle.candidate.synonyms import advice, role_of

DEFAULT = "default"  # the role of a parameter that is left alone
ONLY_IF_NEEDED = {"cap", "threshold", "generator", "record", "off", "side", "settings"}


class Reading:
    """Makes each guess when it is first needed, and remembers what else it might have been.

    Attributes:
        given: The answers that were fixed beforehand, by the user or by a search.
        made: Each answer that is worth telling the user.
        words: The names in the code that were looked at.
        forms: The other answers to try if the code does not run.
        meanings: The other answers to try if it runs and is wrong.
    """

    def __init__(self, given: Mapping[str, str]) -> None:
        self.given, self.made = dict(given), dict[str, str]()
        self.words: set[str] = set()
        self.forms: dict[str, Sequence[str]] = {}
        self.meanings: dict[str, Sequence[str]] = {}

    def form(self, topic: str, options: Collection[str]) -> str:
        """One of the options. The first is the oracle's own convention, and goes unsaid."""
        usual, *self.forms[topic] = options
        if (answer := self.given.get(topic, usual)) != usual:
            require_known(f"form of {topic}", answer, options)
            self.made[topic] = answer
        return answer

    def meaning(self, topic: str, options: Sequence[str]) -> str:
        self.meanings[topic] = options[1:]
        return self.made.setdefault(topic, self.given.get(topic, options[0]))

    def role(self, word: str, others: Collection[str] = ()) -> str | None:
        return self.given.get(word) or role_of(word, others)

    def roles(
        self, function: Any, offered: Collection[str], usual: Mapping[str, str]
    ) -> dict[str, str]:
        """The role of each parameter that is to be passed: one of `offered`, or a number.

        `usual` has the words that mean something else here than elsewhere.
        """
        parameters = own_parameters(function)
        words, roles, unknown = [p.name for p in parameters], dict[str, str](), []
        for parameter in parameters:
            word, needed = parameter.name, parameter.default is parameter.empty
            role = self.given.get(word) or usual.get(word) or role_of(word, words)
            if word in self.given and not is_number(self.given[word]):
                require_known(f"role for {word}", self.given[word], [*offered, DEFAULT])
            if role in ("state", "action") and role in roles.values():  # as in prev_s, current_s
                role = f"next_{role}"
            if role == "decay":  # it may be a factor or a rate, and one of these switches it off
                factor = isinstance(parameter.default, int | float) and parameter.default > 0.5
                role = self.meaning(word, ["1", "0"] if factor else ["0", "1"])
            if role == "cap" and needed:  # a planner may make that many sweeps in any case
                role = self.meaning(word, ["cap", "1000"])
            if role and (is_number(role) or role in offered):
                if needed or word in self.given or role not in ONLY_IF_NEEDED:
                    roles[word] = role
            elif needed:
                unknown.append(word)
        if unknown:
            known = [
                role
                for role in dict.fromkeys(offered)
                if role.isidentifier() and role not in ONLY_IF_NEEDED
            ]
            raise InputError(advice(name_of(function), words, unknown, known))
        optional = {p.name for p in parameters if p.default is not p.empty} - set(self.given)
        for word in sorted(optional & set(roles)):
            role = roles[word]
            floats = role.removeprefix("least-") not in roles.values()  # a floor, and no start
            if floats or (role != word and role in words and role not in word):  # eps and epsilon
                del roles[word]
        self.words.update(words)
        self.made |= {word: role for word, role in roles.items() if word != role}
        self.made |= {word: DEFAULT for word in words if self.given.get(word) == DEFAULT}
        return roles


def is_number(text: str) -> bool:
    return text.lstrip("-")[:1].isdigit()


def functions_in(code: Any) -> list[FunctionType]:
    """A function, or the methods of a class, and the functions of its module that these name."""
    members = [m for _, m in inspect.getmembers(code)] if inspect.isclass(code) else [code]
    found = [f for f in map(inspect.unwrap, filter(callable, members)) if inspect.isfunction(f)]
    for function in found:  # which grows
        for name in sorted(globals_in(function)):
            other = function.__globals__.get(name)
            near = inspect.isfunction(other) and other.__globals__ is function.__globals__
            found += [other] if near and other not in found else []  # type: ignore[list-item]
    return found


def names_in(function: Callable[..., Any]) -> list[str]:
    """The globals and attributes that a function's code names."""
    return [name for code in _blocks(function.__code__) for name in code.co_names]


def globals_in(function: Callable[..., Any]) -> set[str]:
    steps = (step for code in _blocks(function.__code__) for step in dis.get_instructions(code))
    return {step.argval for step in steps if step.opname == "LOAD_GLOBAL"}


def strings_in(function: Callable[..., Any]) -> list[str]:
    return [c for code in _blocks(function.__code__) for c in code.co_consts if isinstance(c, str)]


def looked_up(function: Callable[..., Any], word: str) -> Iterator[str]:
    """Each name in `word.name`, `word["name"]` or `word.get("name")`."""
    steps = (step for code in _blocks(function.__code__) for step in dis.get_instructions(code))
    # Since Python 3.13, one instruction may store a variable and load the next.
    values = (step.argval[-1] if step.opname.count("FAST") > 1 else step.argval for step in steps)
    loads = [value for value in values if value != "get"]
    return (name for held, name in pairwise(loads) if held == word and isinstance(name, str))


def _blocks(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _blocks(constant)


def own_parameters(function: Any) -> list[inspect.Parameter]:
    """A constructor that takes `**kwargs` is taken to pass them on to its base class."""
    found = {p.name: p for p in parameters_of(function) if p.name != "self"}
    bases = function.__mro__[:-1] if inspect.isclass(function) else ()
    for kind, base in pairwise(bases):
        if not inspect.getfullargspec(kind.__init__).varkw:  # type: ignore[misc]
            break
        found |= {p.name: p for p in parameters_of(base) if p.name not in found}
    return list(found.values())
