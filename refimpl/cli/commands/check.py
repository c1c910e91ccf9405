"""`refimpl check`: one file, function or program, or a batch."""

import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from refimpl.cli import check_options as options
from refimpl.cli import terminal
from refimpl.errors import InputError

if TYPE_CHECKING:
    from refimpl.oracle.batch import Result, Settings


def command(
    candidates: options.Candidates,
    assume: options.Assume = None,
    for_problem: options.For = None,
    variant: options.Variant = None,
    bind: options.Bind = None,
    arguments: options.Arguments = "",
    answers: options.Answers = None,
    old_gym: options.OldGym = False,
    no_shrink: options.NoShrink = False,
    patch: options.Patch = None,
    no_patch: options.NoPatch = False,
    seed: terminal.Seed = 0,
    json: terminal.Json = False,
    layout: options.Layout = None,
    precision: options.Precision = None,
    timeout: options.Timeout = None,
    time_limit: options.TimeLimit = None,
    memory_limit: options.MemoryLimit = 2048,
    jobs: options.Jobs = None,
    junit: options.Junit = None,
    csv: options.Csv = None,
    assignment: options.Assignment = None,
    html: options.Html = None,
    feedback: options.Feedback = None,
    share_patch: options.SharePatch = False,
    convergence: options.Convergence = False,
    problem: options.Problem = None,
    gamma: options.Gamma = None,
    epsilon: options.Epsilon = None,
    tolerance: options.Tolerance = None,
    budget: options.Budget = None,
) -> None:
    """Judge an implementation, or many, and name the mistake.

    For example: refimpl check homework.py, or refimpl check q-learning mine.py:train
    """
    from refimpl.cli.check_outputs import Outputs
    from refimpl.oracle.batch import Job, Settings, read_assignment
    from refimpl.runner.isolation import interrupt_on_signals
    from refimpl.runner.specs import expand

    algorithm, candidates = _algorithm_and_rest(candidates)
    assumed = tuple(name.strip() for names in assume or () for name in names.split(","))
    study = _study(
        convergence,
        problem=problem,
        gamma=gamma,
        epsilon=epsilon,
        tolerance=tolerance,
        budget=budget,
    )
    settings = Settings(
        algorithm,
        seed,
        assumed,
        old_gym,
        timeout,
        not no_shrink,
        study,
        time_limit,
        memory_limit,
        layout,
        precision,
        for_problem,
        variant,
        _corrections(bind or []),
        not no_patch,
        _words(arguments),
        tuple(answers or ()),
    )
    if no_patch and (patch or share_patch):
        raise InputError("--no-patch turns off the search, so there would be no patch to write")
    program = _program(candidates)
    if program and (assignment or feedback):
        raise InputError("--assignment and --feedback are for Python files, and not for a program")
    if terms := assignment and read_assignment(assignment):
        settings, candidates = terms.settings(settings), terms.candidates(candidates)
    names = [] if program else expand(candidates)
    outputs = Outputs(csv, junit, html, feedback, share_patch, patch)
    outputs.require_writable(assignment)
    single = bool(program) or names == candidates == names[:1]

    with interrupt_on_signals():
        if single:
            results = [Job(program or names[0], settings).run()]
        else:
            results = _run_batch(names, settings, jobs)
    results = list(map(terms.graded, results)) if terms else results
    try:
        (_show_one if single else _show_many)(results, json)
    finally:
        outputs.write(results, settings.algorithm)
    verdicts = [result.verdict for result in results]
    status = terminal.exit_status(verdicts)
    raise typer.Exit(terminal.BAD_INPUT if "error" in verdicts and status != 1 else status)


def _algorithm_and_rest(words: list[str]) -> tuple[str | None, list[str]]:
    """The first word is the algorithm, unless it is a path, a function or part of a program."""
    from refimpl.oracle.algorithms import NAMES

    first, rest = words[0], words[1:]
    after_dashes = sys.argv[sys.argv.index("--") + 1 :] if "--" in sys.argv else None
    if words == after_dashes:
        raise InputError(f"name the algorithm, as in: refimpl check q-learning -- {first}")
    if set(first) & set(":./") or (not rest and Path(first).is_dir()):
        if misplaced := [word for word in rest if word in NAMES]:
            raise InputError(
                f"the algorithm comes first, as in: refimpl check {misplaced[0]} {first}"
            )
        return None, words
    if not rest:
        raise InputError(f"give a file to check, as in: refimpl check {first} homework.py")
    return first, rest


def _corrections(texts: list[str]) -> dict[str, str]:
    pairs = [pair.partition("=") for text in texts for pair in text.split(",")]
    for word, _, role in pairs:
        if not (word.strip() and role.strip()):
            raise InputError(f"--bind takes NAME=ROLE, as in --bind g=gamma, not {word!r}")
    return {word.strip(): role.strip() for word, _, role in pairs}


def _words(arguments: str) -> tuple[str, ...]:
    try:
        return tuple(shlex.split(arguments))
    except ValueError as error:
        raise InputError(f"--args cannot be split into words: {str(error).lower()}") from None


def _study(convergence: bool, **values: Any) -> dict[str, Any] | None:
    """The arguments of `check_convergence`, if that is to be the judge."""
    from refimpl.problems import load

    given = {name: value for name, value in values.items() if value is not None}
    if given and not convergence:
        raise InputError(f"--{next(iter(given))} needs --convergence: the exact check sets its own")
    if "problem" in given:
        given["mdp"] = load(given.pop("problem"), given.pop("gamma", None))
    elif "gamma" in given:
        raise InputError("--gamma needs --problem: the probes have their own discounts")
    return given if convergence else None


def _program(candidates: list[str]) -> tuple[str, ...]:
    """What follows `--`, which the parser has dropped."""
    if "--" not in sys.argv:
        return ()
    program = sys.argv[sys.argv.index("--") + 1 :]
    if program != candidates:
        raise InputError("give functions, or -- and then one program, not both")
    return tuple(program)


def _run_batch(names: list[str], settings: "Settings", jobs: int | None) -> list["Result"]:
    from refimpl.oracle.batch import check_many

    with terminal.progress() as bar:
        task = bar.add_task("checking", total=len(names))
        return check_many(names, settings, jobs=jobs, watch=lambda _: bar.advance(task))


def _show_one(results: list["Result"], json: bool) -> None:
    [result] = results
    if result.report is None:
        raise InputError(result.problem)
    if json:
        terminal.print_json(result.report.to_dict())
    else:
        terminal.console().print(result.report, soft_wrap=True)


def _show_many(results: list["Result"], json: bool) -> None:
    from refimpl.cli import batch_table
    from refimpl.oracle.batch.exports import as_record

    if json:
        terminal.print_json(as_record(results))
    else:
        batch_table.show(results)
