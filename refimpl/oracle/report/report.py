"""What a check found. It is plain data: it pickles, prints, displays and exports."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self, get_args

import msgspec

from refimpl.experience import Transition
from refimpl.oracle.case import Case
from refimpl.oracle.faults import Fault
from refimpl.output import printable
from refimpl.runner.statements import Place

if TYPE_CHECKING:
    from rich.text import Text

Verdict = Literal["pass", "conditional", "inconclusive", "fail"]


def gravity(verdict: Verdict) -> int:
    return get_args(Verdict).index(verdict)


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    return max(verdicts, key=gravity)


@dataclass(frozen=True)
class Finding:
    """The verdict on one subject: `values`, `actions`, `seeding` or a planner's `policy`.

    A `partial` pass left a part of its subject unjudged, so it cannot vouch for an edit there.
    """

    subject: str
    verdict: Verdict
    detail: str = ""
    partial: bool = False


@dataclass(frozen=True)
class Mistake:
    """A catalogued fault that reproduces what the candidate did, or an assumption that it needs."""

    name: str
    title: str
    fix: str
    page: str
    detail: str = ""
    assumption: str | None = None  # under which it is harmless

    @classmethod
    def of(cls, fault: Fault, detail: str = "") -> Self:
        return cls(fault.name, fault.title, fault.fix, fault.page, detail, fault.assumption)


@dataclass(frozen=True)
class Counterexample:
    """The smallest input found that shows a failure: a wrong entry, or else a `problem`.

    `others` has the further wrong entries, each with its expected and its received value.
    `usual_error` is the mean size of a wrong entry's error, over all the probes that have one, as
    a share of the probe's largest number. It is given if the mistake has no name.
    """

    case: Case
    settings: Mapping[str, Any]  # those of the case that bear on the answer
    snippet: str
    entry: str | None = None
    expected: float | None = None
    received: float | None = None
    arithmetic: tuple[str, ...] = ()
    problem: str | None = None
    kind: str | None = None  # of a problem that left no answer, such as `crash` or `hang`
    others: tuple[tuple[str, float, float], ...] = ()
    usual_error: float | None = None

    @property
    def transitions(self) -> tuple[Transition, ...]:
        return self.case.transitions


@dataclass(frozen=True)
class Excerpt:
    """The statement at a report's location, what its names held, and its `first` line's number."""

    lines: tuple[str, ...]
    values: Mapping[str, str] = field(default_factory=dict)
    first: int = 1


@dataclass(frozen=True)
class Fix:
    """A change as it is shown. It is a patch only if the code then `needs` no assumption."""

    diff: str
    needs: tuple[str, ...] = ()


@dataclass(frozen=True, repr=False)
class Report:
    """The verdict on a candidate, and the evidence for it.

    Attributes:
        verdict: `pass`, `conditional`, `fail` or `inconclusive`.
        findings: The verdict on each subject.
        mistakes: The recognised faults, the gravest first. Empty if none explains every probe.
        counterexample: The smallest failing input, or None.
        variants: The legitimate variants that the candidate was found to be.
        assumed: The assumptions that were declared.
        unchecked: What was not checked, and why.
        groups: The verdict on each group of probes that ran.
        varied: The settings and events that the probes varied, such as `gamma` or `truncated`.
        location: The `path`, `line` and `cell` of the code at fault, or None.
        excerpt: The source there, with its values.
        patch: A unified diff with which the code passed a new check, or None.
        fix: That patch as the report shows it, which in a notebook is a diff of the cell.
        binding: What each name in the code was taken for, and the forms that it was given.
    """

    verdict: Verdict
    algorithm: str
    candidate: str
    shape: str = "loop"
    seed: int = 0
    findings: tuple[Finding, ...] = ()
    mistakes: tuple[Mistake, ...] = ()
    counterexample: Counterexample | None = None
    variants: tuple[str, ...] = ()
    assumed: tuple[str, ...] = ()
    unchecked: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    groups: Mapping[str, Verdict] = field(default_factory=dict)
    varied: tuple[str, ...] = ()
    location: Place | None = None
    excerpt: Excerpt | None = None
    patch: str | None = None
    fix: Fix | None = None
    binding: Mapping[str, str] = field(default_factory=dict)
    # Adds those four, with a search of so many seconds. A report that a user gets has none.
    pending: Callable[["Report", float], "Report"] | None = field(default=None, compare=False)
    # For the search: a planner's entries that it works out, or leaves out for no reason in sight.
    swept: Mapping[str, bool] = field(default_factory=dict, compare=False, repr=False)

    @property
    def fault(self) -> str | None:
        """The name of the recognised mistake."""
        return self.mistakes[0].name if self.mistakes else None

    @property
    def passed(self) -> bool:
        return self.verdict == "pass"

    def assert_passed(self) -> None:
        """Raise `AssertionError`, with the whole report, on any verdict but `pass`."""
        __tracebackhide__ = True  # pytest shows the caller's line
        if not self.passed:
            raise AssertionError(str(self))

    def to_dict(self) -> dict[str, Any]:
        """The report in JSON's types. NaN and the infinities are null."""
        place = self.location and self.location._replace(
            path=Path(printable(str(self.location.path)))
        )
        data = msgspec.json.decode(msgspec.json.encode(replace(self, location=place), enc_hook=str))
        del data["pending"], data["swept"]
        if place := data["location"]:
            data["location"] = dict(zip(Place._fields, place, strict=True))
        if example := data["counterexample"]:
            steps = example["case"]["transitions"]
            steps[:] = (Transition(*step)._asdict() for step in steps)
        return {"version": 1, "verdict": self.verdict, "fault": self.fault, **data}

    def to_json(self) -> str:
        return msgspec.json.format(msgspec.json.encode(self.to_dict())).decode()

    def __bool__(self) -> bool:
        """So that `assert refimpl.check(...)` cannot pass by accident."""
        return self.passed

    def __rich__(self) -> "Text":
        from refimpl.oracle.report.rendering import render

        return render(self)

    def __str__(self) -> str:
        return self.__rich__().plain

    __repr__ = __str__

    def _repr_html_(self) -> str:
        return f"<pre style='white-space: pre-wrap'>{escape(str(self))}</pre>"
