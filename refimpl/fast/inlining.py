"""Pastes a function's body in place of its call, and so on down, until one flat body is left.

It covers the plain style of the learners: assignments, branches, loops and positional calls. An
inlined call runs before the rest of its statement, so it must not change what is read to its left.
A slice is not copied, so its list must not change while it is in use.
"""

import ast
import builtins
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, is_dataclass
from functools import partial
from inspect import signature
from types import FunctionType, MethodType
from typing import Any

from refimpl.fast.body import Body
from refimpl.fast.folding import attribute, folded, item, known, listed, record
from refimpl.fast.lists import Span
from refimpl.fast.syntax import assign, load, parsed, rebuilt, within

UNROLLED = 10  # the most turns of a loop that are written out


def inline(body: Body, function: Callable[..., Any], arguments: list[ast.expr]) -> ast.expr:
    """Add the function's statements to the body, and give the expression that it returns."""
    statements, times_set = parsed(function)
    call = Call(body, vars(builtins) | function.__globals__, times_set)
    given = signature(function).bind(*arguments)
    given.apply_defaults()
    for name, value in given.arguments.items():
        value = value if isinstance(value, ast.expr) else known(value)
        call.scope[name] = body.copy(name, value) if times_set[name] > 1 else body.keep(name, value)
    return call.result(statements)


@dataclass
class Call:
    """One call being inlined. Statements go to the body; expressions come back rewritten."""

    body: Body
    outside: Mapping[str, Any]
    times_set: Mapping[str, int]
    scope: dict[str, ast.expr] = field(default_factory=dict)

    def result(self, statements: list[ast.stmt]) -> ast.expr:
        match statements:
            case [ast.Return(ast.expr() as value), *_]:
                return self.expression(value)
            case [ast.If(test, [*_, ast.Return()] as then, otherwise), *rest]:
                branches = partial(self.result, then), partial(self.result, otherwise + rest)
                return self.body.either(self.expression(test), *branches)
            case [first, *rest]:
                self.statement(first)
                return self.result(rest)
        return known(None)

    def block(self, statements: list[ast.stmt]) -> list[ast.stmt]:
        return self.body.apart(lambda: [*map(self.statement, statements)])[0]

    def statement(self, node: ast.stmt) -> None:
        match node:
            case ast.Assign([target], value):
                self.assign(target, self.expression(value))
            case ast.Expr(value):
                if within([value := self.expression(value)], ast.Call):
                    self.body.add(ast.Expr(value))
            case ast.If(test, then, otherwise):
                if isinstance(test := self.expression(test), ast.Constant):
                    self.body.add(*self.block(then if test.value else otherwise))
                else:
                    then = self.block(then) or [ast.Pass()]
                    self.body.add(ast.If(test, then, self.block(otherwise)))
            case ast.While(test, statements, []):
                self.body.add(ast.While(self.in_place(test), self.block(statements), []))
            case ast.For(ast.Name() as target, items, statements, []):
                self.loop(target, self.expression(items), statements)
            case ast.Assign() | ast.AugAssign() | ast.Raise() | ast.Break():
                self.body.add(rebuilt(node, self.expression))
            case _:
                raise NotImplementedError(f"cannot inline: {ast.unparse(node)}")

    def assign(self, target: ast.expr, value: ast.expr) -> None:
        match target, value:
            case ast.Name(name), _ if self.times_set[name] == 1 and self.is_final(value):
                self.scope[name] = value
            case ast.Tuple(targets), ast.Tuple(values) if self.independent(targets, values):
                for pair in zip(targets, values, strict=True):
                    self.assign(*pair)
            case _:
                self.body.add(assign(self.expression(target), value))

    def is_final(self, value: ast.expr) -> bool:
        """Whether nothing in the rest of this call can change it."""
        changing = [self.scope[name] for name in self.scope if self.times_set[name] > 1]
        return self.body.is_steady(value) and value not in changing

    def independent(self, targets: list[ast.expr], values: list[ast.expr]) -> bool:
        """Whether the assignments can be made in turn, which spares Python a tuple."""
        read = set(map(ast.unparse, within(values, ast.Name, ast.Subscript)))
        return read.isdisjoint(ast.unparse(self.in_place(target)) for target in targets)

    def loop(self, target: ast.Name, items: ast.expr, statements: list[ast.stmt]) -> None:
        match items:
            case ast.Call(ast.Name("range"), bounds) if not within(statements, ast.Break):
                numbers: list[Any] = [b.value for b in bounds if isinstance(b, ast.Constant)]
                if len(numbers) == len(bounds) and len(range(*numbers)) <= UNROLLED:
                    for turn in range(*numbers):
                        self.scope[target.id] = known(turn)
                        self.body.add(*self.block(statements))
                        del self.scope[target.id]
                    return
        variable = self.expression(target)
        self.body.add(ast.For(variable, listed(items), self.block(statements), [], lineno=0))

    def expression(self, node: ast.expr) -> ast.expr:
        match node:
            case ast.Name(name, ast.Store()) if name not in self.scope:
                return self.scope.setdefault(name, self.body.variable(name))
            case ast.Name(name):
                return self.scope.get(name) or self.outer(name)
            case ast.Attribute(owner, name):
                return attribute(self.expression(owner), name)
            case ast.Subscript(items, ast.Slice(ast.expr() as lower, ast.expr() as upper, None)):
                size = self.body.keep("size", self.expression(ast.BinOp(upper, ast.Sub(), lower)))
                start = self.body.keep("start", self.expression(lower))
                return record(Span, items=self.expression(items), start=start, size=size)
            case ast.Subscript(items, index):
                return item(self.expression(items), self.expression(index))
            case ast.Call(function, arguments, []):
                return self.call(self.expression(function), [*map(self.expression, arguments)])
            case ast.IfExp(test, then, otherwise):
                branches = partial(self.expression, then), partial(self.expression, otherwise)
                return self.body.either(self.expression(test), *branches)
        operand = self.in_place if isinstance(node, ast.BoolOp) else self.expression
        return folded(rebuilt(node, operand), self.body.gaps)

    def in_place(self, node: ast.expr) -> ast.expr:
        """An expression that may run never or often, so that no statement can go before it."""
        statements, value = self.body.apart(partial(self.expression, node))
        if statements:
            raise NotImplementedError(f"cannot inline in place: {ast.unparse(node)}")
        return value

    def outer(self, name: str) -> ast.expr:
        value = self.body.stand_ins.get(self.outside[name], self.outside[name])
        if isinstance(value, int | FunctionType) or is_dataclass(value):
            return known(value)
        self.body.namespace[name] = value
        return load(name)

    def call(self, function: ast.expr, arguments: list[ast.expr]) -> ast.expr:
        match function, arguments:
            case ast.Constant(MethodType() as method), _:
                return inline(self.body, method.__func__, [known(method.__self__), *arguments])
            case ast.Constant(FunctionType() as plain), _:
                return inline(self.body, plain, arguments)
            case ast.Name("len"), [ast.Constant() as span]:
                return attribute(span, "size")
        return ast.Call(function, [*map(listed, arguments)], [])
