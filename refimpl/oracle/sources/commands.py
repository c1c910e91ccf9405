"""Finds the arguments for a script that does not train without them. Nothing is run."""

import ast
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from difflib import SequenceMatcher

from refimpl.errors import InputError
from refimpl.files.source import read_bytes
from refimpl.oracle.algorithms.claims import claimed, letters
from refimpl.oracle.candidate.synonyms import role_of
from refimpl.oracle.sources.staging import VALUES
from refimpl.runner.scratch import FOLDERS_ABOVE
from refimpl.runner.source import MAX_SCRIPT_BYTES, Source

MOST_DOCUMENTED = 2
READS_ARGUMENTS = re.compile(r"\b(argv|argparse|optparse|getopt|click|typer|fire|absl)\b")
ANY_VALUE = 5  # which reads as a size, a number or a name


def invocations(script: Source, subject: Source) -> list[Source]:
    """The script with each command line that may make it run the code of `subject`."""
    if script.arguments or not any(map(READS_ARGUMENTS.search, script.cells.values())):
        return []
    name = subject.path.stem
    shown = sorted(_documented(script), key=lambda words: -_nearness(" ".join(words), name))
    lines = dict.fromkeys([tuple(_declared(script, name)), *shown[:MOST_DOCUMENTED]])
    return [replace(script, arguments=words) for words in lines if words]


def _documented(script: Source) -> Iterator[tuple[str, ...]]:
    """Those that it shows itself, or a README does. One with a blank to fill in is no example."""
    texts = [*script.cells.values()]
    for folder in script.path.parents[:FOLDERS_ABOVE]:
        for path in sorted(folder.glob("[Rr][Ee][Aa][Dd][Mm][Ee]*")):
            with suppress(InputError):
                texts.append(read_bytes(path, MAX_SCRIPT_BYTES).decode("utf-8", "replace"))
    command = rf"\bpy(?:thon)?[\d.]* +(?:\S*[/\\])?{re.escape(script.path.name)} ([^`#|&\n]*)"
    for text in texts:
        for line in re.findall(command, re.sub(r"\\\r?\n", " ", text)):
            with suppress(ValueError):  # a quote is left open
                words = tuple(shlex.split(line))
                if words and not (re.search(r"[<\[{]", line) or {"-h", "--help"} & {*words}):
                    yield words


def _declared(script: Source, name: str) -> Iterator[str]:
    """A value for each argument that argparse insists on, or that chooses the algorithm."""
    for part in (part for each in script.statements for part in ast.walk(each.node)):
        match part:
            case ast.Call(ast.Attribute(_, "add_argument"), [*_, ast.Constant(str(flag))]):
                given = {keyword.arg: _literal(keyword.value) for keyword in part.keywords}
            case _:
                continue
        listed = given.get("choices")
        choices = [*map(str, listed)] if isinstance(listed, list | tuple) else []
        placed = not flag.startswith("-")
        if any(claimed(choice) or choice == "train" for choice in choices):
            value: object = max(choices, key=lambda choice: _nearness(choice, name))
        elif given.get("required") or (placed and given.get("nargs") not in ("?", "*")):
            usual = VALUES.get(role_of(flag.lstrip("-").replace("-", "_")) or "", ANY_VALUE)
            value = given.get("default") or next(iter(choices), usual)
        else:
            continue
        yield from [str(value)] if placed else [flag, str(value)]


def _nearness(words: str, name: str) -> float:
    """How surely these words ask for the training of the algorithm in a file of this name."""
    same = bool(claimed(name)) and claimed(words) == claimed(name)
    return same + ("train" in words) + SequenceMatcher(None, letters(words), letters(name)).ratio()


def _literal(node: ast.expr) -> object:
    with suppress(ValueError, TypeError):
        return ast.literal_eval(node)
    return None
