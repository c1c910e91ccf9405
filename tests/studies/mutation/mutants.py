"""The mutants of a source file, under names that hold no line numbers."""

import ast
import linecache
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from types import CodeType
from typing import NamedTuple

from tests.trials.mutation import changes, replaced

# Beyond the slips that `changes` knows: boundaries, and the vocabulary of arrays and checks.
COMPARISONS = {
    ast.Lt: [ast.LtE],
    ast.LtE: [ast.Lt, ast.Gt],
    ast.Gt: [ast.GtE],
    ast.GtE: [ast.Lt],
    ast.Is: [ast.IsNot],
    ast.IsNot: [ast.Is],
}
OPERATORS = {ast.BitAnd: ast.BitOr, ast.FloorDiv: ast.Mult}
OPPOSITES = {"any": "all", "all": "any", "maximum": "minimum", "minimum": "maximum"}
SCOPES = ast.FunctionDef | ast.ClassDef


def further_changes(node):
    match node:
        case ast.Compare(ops=ops):
            for k, op in enumerate(ops):
                for other in COMPARISONS.get(type(op), []):
                    yield replaced(node, ops=[*ops[:k], other(), *ops[k + 1 :]])
        case ast.BinOp(op=op) | ast.AugAssign(op=op) if type(op) in OPERATORS:
            yield replaced(node, op=OPERATORS[type(op)]())
        case ast.Call(ast.Name("abs") | ast.Attribute(attr="abs"), [argument]):
            yield argument
        case ast.Name(id=name) if name in OPPOSITES:
            yield replaced(node, id=OPPOSITES[name])
        case ast.Attribute(attr=name) if name in OPPOSITES:
            yield replaced(node, attr=OPPOSITES[name])
        case ast.Raise() | ast.Continue():
            yield ast.Pass()


@dataclass(frozen=True)
class Mutant:
    name: str
    path: Path
    scope: str
    line: int  # where its statement starts
    tree: ast.Module
    old: ast.AST
    new: ast.AST

    def module(self):
        """The module with the change in it. This spoils `tree`, so call it in a fork."""
        old, new = self.old, ast.copy_location(self.new, self.old)

        class Change(ast.NodeTransformer):
            def visit(self, node):
                return new if node is old else self.generic_visit(node)

        return Module.of(Change().visit(self.tree), self.path)


class Module(NamedTuple):
    source: str
    code: CodeType

    @classmethod
    def of(cls, tree, path):
        source = ast.unparse(ast.fix_missing_locations(tree))
        return cls(source, compile(source, str(path.resolve()), "exec"))

    def put_in(self, tests):
        """The source too must change, since the flat build of the learners is made from it."""
        file = self.code.co_filename
        linecache.cache[file] = len(self.source), None, self.source.splitlines(keepends=True), file
        tests.install(self.code)


def descend(node, above=()):
    """Each node with its ancestors, in source order. Annotations never run, and are skipped."""
    yield node, above
    hints = getattr(node, "annotation", None), getattr(node, "returns", None)
    for child in ast.iter_child_nodes(node):
        if child not in hints:
            yield from descend(child, (*above, node))


def only_binding(node, scope):
    """Dropping a name's only assignment is a sure NameError, which would flatter the score."""
    if not isinstance(node, ast.Assign) or isinstance(scope, ast.ClassDef):
        return False

    def bound(tree):
        return Counter(
            part.arg if isinstance(part, ast.arg) else part.id
            for part in ast.walk(tree)
            if isinstance(part, ast.arg)
            or (isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store))
        )

    return bool(bound(node).keys() - (bound(scope) - bound(node)).keys())


def text(node):
    line = ast.unparse(node).splitlines()[0]
    return line if len(line) <= 60 else f"{line[:38]} … {line[-19:]}"


def mutants_of(path):
    tree, seen = ast.parse(path.read_text(encoding="utf-8")), Counter()
    variables = {}
    for node, above in descend(tree):
        scopes = [tree, *(outer for outer in above if isinstance(outer, SCOPES))]
        if scopes[-1] not in variables:
            variables[scopes[-1]] = {n.id for n in ast.walk(scopes[-1]) if isinstance(n, ast.Name)}
        slips = [new for _, new in changes(node, variables[scopes[-1]])]
        distinct = {ast.dump(new): new for new in [*slips, *further_changes(node)]}
        if isinstance(node, ast.Constant):
            distinct.pop(ast.dump(node), None)  # 1e100 + 1 is no change
        for new in distinct.values():
            if isinstance(new, ast.Pass) and only_binding(node, scopes[-1]):
                continue
            scope = ".".join([path.stem, *(outer.name for outer in scopes[1:])])
            name = f"{scope}: {text(node)} → {text(new)}"
            if isinstance(node, ast.Constant | ast.Name):
                name += f" in {text(above[-1])}"
            seen[name] += 1
            name += f" #{seen[name]}" if seen[name] > 1 else ""
            statement = [part for part in (*above, node) if isinstance(part, ast.stmt)][-1]
            yield Mutant(name, path, scope, statement.lineno, tree, node, new)


def instrumented(path):
    """The module, made to report each statement that runs to the built-in `REACHED`."""

    class Note(ast.NodeTransformer):
        def visit(self, node):
            self.generic_visit(node)
            docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
            if docstring or not isinstance(node, ast.stmt):
                return node
            [note] = ast.parse(f"REACHED('{path}:{node.lineno}')").body
            return [note, node]

    return Module.of(Note().visit(ast.parse(path.read_text(encoding="utf-8"))), path)
