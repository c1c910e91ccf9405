"""Holds a program whose watched updates are right to the rest of what its text says."""

import ast
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from refimpl.algorithms import ALGORITHMS, Spec
from refimpl.experience import episodes
from refimpl.oracle.algorithms.claims import claimed
from refimpl.oracle.faults import FAULTS
from refimpl.oracle.report.report import Finding, Mistake, Report
from refimpl.oracle.watched.acting import draws_unbidden
from refimpl.oracle.watched.verdicts import CONFUSED, ENOUGH, Judged
from refimpl.runner.source import Source
from refimpl.runner.statements import Place
from refimpl.runner.watch import Observation
from refimpl.runner.watch.names import is_plainly, setting_named
from refimpl.runner.watch.rewrite import learns

UNREACHED = "were not reached in time"
WIDTH = 120  # of a line; a longer one is data, and slow to search


def spoken_of(source: Source) -> Spec | None:
    """The algorithm that agrees with every line that names one, if there is such."""
    lines = (line[:WIDTH] for text in source.cells.values() for line in text.splitlines())
    named = [names for names in map(claimed, lines) if names and names[0] in ALGORITHMS]
    agreed = (first for first, *_ in named if all(first in names for names in named))
    return ALGORITHMS.get(next(agreed, ""))


def held_to_its_name(report: Report, judged: list[Judged], source: Source) -> Report:
    """A slip turns much into Sarsa or Q-learning, so a file named for another must run that."""
    claims = [name for name in claimed(source.path.stem) if name in ALGORITHMS]
    found = {each.report.algorithm for each in judged}
    titled = (claimed(title) for each in judged for title in each.stretch.table.titles)
    meant = {name for names in titled for name in names}.union(claims)
    plain = claims and ALGORITHMS[claims[0]].values_actions
    both = "sarsa" in (stem := source.path.stem.lower()) and "q" in stem.replace("sarsa", "")
    if both or not plain or found & meant or not found <= set(CONFUSED[:2]):
        return report
    detail = f"Its name says {claims[0]}, but its updates are those of {report.algorithm}."
    findings = (Finding("algorithm", "fail", detail), *report.findings)
    return replace(
        report, verdict="fail", algorithm=claims[0], findings=findings, location=judged[0].place
    )


def held_to_its_updates(
    report: Report, judged: list[Judged], source: Source, seen: Observation
) -> Report:
    """A pass has to cover each statement with a step size that ran, or that time kept from it."""
    covered = {seen.sites.get(site) for each in judged for site in each.stretch.sites}
    ran = Counter(seen.sites[write.site] for table in seen.tables for write in table.writes)
    for statement in source.statements if report.passed else ():
        for node in filter(learns, ast.walk(statement.node)):
            place = statement.place._replace(line=getattr(node, "lineno", 0))
            table = re.split(r"[\[ ]", ast.unparse(node))[0]
            if not (ran[place] or any(f"{table}[" in text for text in source.cells.values())):
                continue  # it may be a single number
            if place not in covered and (seen.halted or ran[place] >= ENOUGH):
                why = UNREACHED if seen.halted else "match no steps"
                detail = f"It also learns at {place}, but those updates {why}."
                findings = (Finding("values", "inconclusive", detail), *report.findings)
                return replace(report, verdict="inconclusive", findings=findings)
            if place not in covered:
                gap = f"The update at {place}: the program did not make it."
                report = replace(report, unchecked=(*report.unchecked, gap))
    return report


def held_to_its_visits(report: Report, judged: list[Judged], source: Source) -> Report:
    """A test for a first visit that is always true leaves a right form of every-visit."""
    runs = [each for each in judged if each.place.path == source.path]
    visits = {_visits(each): each for each in runs}
    if "first" in visits or not (run := visits.get("every")) or False in run.stretch.table.switches:
        return report
    said = re.findall(r"(first|every)[-_ ]?visit", said_of(run, source).lower())
    if set(said) != {"first"}:
        return report
    detail = "It speaks of first visits only, but it learns from every visit."
    return _failed(report, "values", detail, run.place, "every-visit-as-first-visit")


def held_to_its_discount(report: Report, judged: list[Judged], source: Source) -> Report:
    """An update that does not discount is right with γ = 1, unless a γ is set and never read."""
    uses = {use for statement in source.statements for use in _uses(statement.node)}
    unread = {name for name, read in uses if (name, True) not in uses}
    for each in (each for each in judged if each.outcome and each.outcome.theory.gamma == 1):
        for name, value in each.stretch.table.numbers:
            plain = setting_named(name) == "gamma" and is_plainly(name)
            if plain and name in unread and 0 < value < 1 and each.place.path == source.path:
                detail = f"`{name}` is set to {value:g} and never used, so nothing is discounted."
                return _failed(report, "values", detail, each.place, "discount-ignored")
    return report


def _uses(node: ast.AST) -> Iterator[tuple[str, bool]]:
    """Each name, attribute and key, with whether it is read there. Printing does not count."""
    match node:
        case ast.Call(ast.Name("print")) | ast.JoinedStr():
            return
        case ast.Name(name, use) | ast.Attribute(_, name, use):
            yield name, isinstance(use, ast.Load)
        case ast.Constant(str(key)):
            yield key.lstrip("-"), not key.startswith("--")  # an option is set
        case ast.Dict(keys, values):
            yield from ((str(key.value), False) for key in keys if isinstance(key, ast.Constant))
            node = ast.Tuple(values)
    for part in ast.iter_child_nodes(node):
        yield from _uses(part)


def held_to_its_coin(report: Report, judged: list[Judged], source: Source) -> Report:
    """A misplaced bracket in the test for an empty row explores where an entry is exactly 0.

    Noise leaves few such entries, so the actions alone would not convict it.
    """
    runs = [each.outcome.theory.run for each in judged if each.outcome]
    for statement in source.statements:
        for test in (part for part in ast.walk(statement.node) if isinstance(part, ast.BoolOp)):
            words = {setting_named(word) for word in re.findall(r"\w+", ast.unparse(test))}
            slips = [part for part in test.values if _compares_all(part)]
            if slips and "epsilon" in words and any(map(draws_unbidden, runs)):
                detail = (
                    f"It also explores whenever `{ast.unparse(slips[0])}`, even where one action "
                    "is best: `all` only says whether no entry is 0. Compare inside the call, "
                    "as in `np.all(row == row[0])`."
                )
                place = statement.place._replace(line=slips[0].lineno)
                return _failed(report, "actions", detail, place)
    return report


def _failed(report: Report, subject: str, detail: str, place: Place, *faults: str) -> Report:
    """The report with this failure in place of what it found on that subject."""
    others = (each for each in report.findings if each.subject != subject)
    return replace(
        report,
        verdict="fail",
        findings=(Finding(subject, "fail", detail), *others),
        mistakes=tuple(Mistake.of(FAULTS[name]) for name in faults),
        counterexample=None,
        location=place,
    )


def _compares_all(node: ast.expr) -> bool:
    match node:
        case ast.Compare(ast.Call(ast.Attribute(_, "all") | ast.Name("all")) as call, [ast.Eq()]):
            return not re.search("==|!=|<|>|close", ast.unparse(call))
    return False


def _visits(run: Judged) -> str | None:
    """Which visits it learns from, if some episode visits an entry twice."""
    found = re.search(r"(first|every).visit", f"{run.report.algorithm} {run.report.variants}")
    played = episodes(run.outcome.theory.run.transitions) if run.outcome else ()
    repeats = any(len({step[:2] for step in steps}) < len(steps) for steps in played)
    return found[1] if found and repeats else None


def said_of(run: Judged, source: Source) -> str:
    """The file's name and text, without the definitions that take no part in this update."""
    text = "\n".join([source.path.stem, *source.cells.values()])
    for statement in source.statements:
        for node in ast.walk(statement.node):
            if isinstance(node, ast.FunctionDef | ast.ClassDef) and _is_apart(node, run):
                lines = source.cells.get(statement.place.cell, "").splitlines()
                text = text.replace("\n".join(lines[node.lineno - 1 : node.end_lineno]), "")
    return text


def _is_apart(node: ast.FunctionDef | ast.ClassDef, run: Judged) -> bool:
    holds = node.lineno <= run.place.line <= (node.end_lineno or 0)
    return not holds and node.name not in run.stretch.table.titles
