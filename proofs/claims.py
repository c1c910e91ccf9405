"""The one procedure that judges every claim, true or false.

Two sides are equal if their difference reduces to 0, and unequal if exact numbers are found at
which they differ. Numbers never establish an equality, and anything else is undecided.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias
from unittest.mock import patch

import sympy
from sympy.core.function import AppliedUndef
from sympy.polys.fields import FracElement
from sympy.polys.rings import PolyElement

Term: TypeAlias = Any  # a sympy expression, an element of a sympy ring or field, or an exact number

CANDIDATES = 32  # a polynomial of lower degree in a symbol cannot vanish at all of them


class Undecided(Exception):
    """Sympy could show neither that a claim holds nor that it fails."""


class Claim(NamedTuple):
    """In this case, two ways to compute the quantity agree."""

    case: str
    quantity: str
    left: Term
    right: Term


Claims = Iterator[Claim]


@dataclass(frozen=True)
class Counterexample:
    """Exact numbers at which a claim fails. Every field is plain text."""

    case: str
    values: dict[str, str]
    quantity: str
    left: str
    right: str

    def __str__(self) -> str:
        values = ", ".join(f"{name} = {value}" for name, value in self.values.items())
        setting = f"{self.case}, with {values}" if values else self.case
        return f"{setting}: {self.quantity} is {self.left}, not {self.right}"


def refute(claim: Claim) -> Counterexample | None:
    """A counterexample, or None if the claim is an identity. Raises `Undecided` otherwise."""
    case, quantity, left, right = claim
    if isinstance(left, PolyElement | FracElement | bool) and left == right:
        return None
    if isinstance(left, bool):
        return Counterexample(case, {}, quantity, str(left).lower(), str(right).lower())
    left, right = _expression(left), _expression(right)
    if not (_is_exact(left) and _is_exact(right)):
        raise Undecided(f"{case}: {quantity} is not exact and finite: {left} against {right}")
    if _is_zero(left - right):
        return None

    values = {}
    if not (left - right).atoms(AppliedUndef):
        for symbol in sorted(left.free_symbols | right.free_symbols, key=_parameters_first):
            for value in _candidates(symbol):
                sides = left.subs(symbol, value), right.subs(symbol, value)
                if all(map(_is_exact, sides)) and not _is_zero(sides[0] - sides[1]):
                    (left, right), values[symbol.name] = sides, str(value)
                    break
    if not (left.is_Rational and right.is_Rational):
        raise Undecided(f"{case}: the two sides of {quantity} leave {sympy.expand(left - right)}")
    return Counterexample(case, values, quantity, str(left), str(right))


@contextmanager
def unordered_polynomials() -> Iterator[None]:
    """Sympy orders polynomials by their terms. A rule that compared two would take one branch in
    silence, and the proof would cover only that branch.
    """

    def refuse(left: Term, right: Term) -> bool:
        raise Undecided(f"a rule compared {left} with {right}")

    orders: dict[str, Any] = dict.fromkeys(("__lt__", "__le__", "__gt__", "__ge__"), refuse)
    with patch.multiple(PolyElement, **orders), patch.multiple(FracElement, **orders):
        yield


def decided(answer: Any, question: str) -> bool:
    """Sympy's answer to a question, which must be a yes or a no."""
    if not isinstance(answer, bool | sympy.logic.boolalg.BooleanAtom):
        raise Undecided(f"sympy could not decide whether {question}")
    return bool(answer)


def never_negative(case: str, quantity: str, term: Term) -> Claim:
    """The term's sign follows from the signs of its symbols."""
    question = f"{quantity} is never negative"
    answer = decided(sympy.factor(term).is_nonnegative, question)
    return Claim(case, f"“{question}”", answer, True)


def _expression(term: Term) -> Term:
    if isinstance(term, PolyElement | FracElement):
        return term.as_expr()
    return sympy.sympify(term, strict=True)


def _is_exact(term: Term) -> bool:
    return not term.has(sympy.Float, sympy.nan, sympy.zoo, sympy.oo, -sympy.oo)


def _is_zero(term: Term) -> bool:
    numerator, _ = term.as_numer_denom()
    return bool(sympy.expand(numerator) == 0)


def _parameters_first(symbol: Term) -> tuple[bool, str]:
    return not symbol.is_positive, symbol.name


def _candidates(symbol: Term) -> Iterable[Term]:
    """Simplest first. Positive symbols are rates and probabilities, so they stay at or below ½."""
    if symbol.is_integer:
        return range(1, CANDIDATES)
    if symbol.is_positive:
        return (sympy.Rational(1, k) for k in range(2, CANDIDATES))
    return range(CANDIDATES)
