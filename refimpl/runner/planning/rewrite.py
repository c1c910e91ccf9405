"""Makes a program report its loops and its stores. Every statement keeps its line."""

import ast
import re
from typing import Any, NamedTuple

from refimpl.runner.watch import names

HOOKS = "__planning__"  # the builtin name by which rewritten code finds the watcher
POLICY = re.compile(r"(\w*_)?(pi|π)(_\w*|\d|star)?|\w*(polic|(best|opt)\w*action)\w*", re.I)
CHOOSING = re.compile(r"max|min\b|best|greedy|(extract|derive)_?polic", re.I)
PLAYING = re.compile(r"reset|episode|render|sleep|^event", re.I)
DISCOUNT = re.compile(r"\w*(gamm?a|discount|γ)\w*", re.I)
COUNTING = re.compile(r"(range|\bcount|tqdm)\(")
# The solution of (I - γP) v = r is where the sweeps v = r + γP v end, and those can be judged.
SOLVING = f"""
__flow__, __paid__, solved_values, __moving__ = {HOOKS}.equations({{}}, {{}})
while __moving__:
    __new__ = __paid__ + __flow__ @ solved_values
    __moving__ = abs(__new__ - solved_values).max() > 1e-13 * (1 + abs(__new__).max())
    solved_values = __new__
"""


class Site(NamedTuple):
    """A loop or a store.

    Attributes:
        repeats: The loop only counts, so its laps may be sweeps.
        product: The line of the assignment in it that looks most like a backup. A store of a
            policy has its own line here if it picks actions, and does not just make room.
        counts: It is a `for`.
        stops: It has a test by which it may end.
        capped: One of its tests reads a count of its laps.
        states: The text of what it goes over, if each lap works out a state's value or action.
    """

    filename: str
    line: int
    repeats: bool = False
    words: frozenset[str] = frozenset()
    product: int = 0
    counts: bool = False
    stops: bool = False
    capped: bool = False
    plays: bool = False
    states: str = ""


class Rewriter(ast.NodeTransformer):
    def __init__(self, filename: str, sites: list[Site], tree: ast.Module) -> None:
        self.filename, self.sites = filename, sites
        self.scope, self.loop = _words(tree), ""

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        outer, self.scope, self.loop = (self.scope, self.loop), _words(node), ""
        self.generic_visit(node)
        self.scope, self.loop = outer
        return node

    def visit_For(self, node: ast.For | ast.While) -> ast.stmt:
        counts = isinstance(node, ast.For)
        repeats = not isinstance(node, ast.For) or bool(COUNTING.search(ast.unparse(node.iter)))
        sets = [(ast.unparse(p), p.lineno) for p in ast.walk(node) if isinstance(p, ast.Assign)]
        ranked = [(not re.search("[*@]", text), " for " not in text, line) for text, line in sets]
        product = min(ranked, default=[node.lineno])[-1]
        stops = not counts or any(isinstance(p, ast.Break | ast.Return) for p in ast.walk(node))
        words, states = _words(node), _states(node) if isinstance(node, ast.For) else ""
        if len(getattr(getattr(node, "target", 0), "elts", ())) > 2 and not (stops or states):
            return self.generic_visit(node)  # type: ignore[return-value]  # it goes over outcomes
        plays = any(map(PLAYING.search, words)) or ("done" in words and not counts)
        facts = repeats, words, product, counts, stops, _is_capped(node), plays, states
        site = self._site(node, *facts)
        outer, self.loop = self.loop, (name := f"__loop_{site}__")
        last, node.orelse = ast.Module(node.orelse, []), []
        self.generic_visit(node)
        self.loop = outer
        node.orelse = self.visit(last).body
        lap, ran_out = _parsed(f"if {name}.lap(): break\n{name}.ran_out = True", node)
        (wrapper,) = _parsed(f"with {HOOKS}.loop({site}) as {name}: 0", node)
        node.body[:0] = [lap, *_parsed(f"if {HOOKS}.skips({name}): continue" * bool(states), node)]
        node.orelse += [ran_out] * counts
        wrapper.body = [node]
        return wrapper  # type: ignore[no-any-return]

    visit_While = visit_For

    def visit_Return(self, node: ast.Return) -> Any:
        """The loop must end before the result is worked out from its table."""
        self.generic_visit(node)
        return _only_if(f"{HOOKS}.returning()", node) if self.loop else node

    def visit_Break(self, node: ast.Break) -> Any:
        skip = _parsed(f"if {self.loop}.goes_on(): continue", node)
        return [*skip, _only_if(f"{self.loop}.may_stop()", node)]

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, ast.Assign | ast.AugAssign | ast.Return | ast.Expr) and node.value:
            solving = any(map(DISCOUNT.fullmatch, self.scope)) and _as_sweeps(node)
            _hook_rewards(node.value, any(map(DISCOUNT.fullmatch, _words(node.value))))
            if solving:
                return self.generic_visit(ast.Module([*solving, node], [])).body  # type: ignore[attr-defined]
        return super().visit(node)

    def visit_Assign(self, node: ast.Assign | ast.AugAssign | ast.AnnAssign) -> Any:
        before, after = list[str](), list[str]()
        for whole in (
            node.targets if isinstance(node, ast.Assign) else [node.target] * bool(node.value)
        ):
            for target in getattr(whole, "elts", [whole]):
                root = target
                while isinstance(root, ast.Subscript):
                    root = root.value
                if isinstance(target, ast.Subscript | ast.Attribute):
                    text, name = ast.unparse(target.value), _name(target)
                    index = repr(name) if name else f"{HOOKS}.index[{_index(target)}]"
                    holder = f"getattr({text}, '__dict__', None)" if name else text
                    before.append(
                        f"if {HOOKS}.probe: {HOOKS}.storing({self._site(node)}, {holder}, {index})"
                    )
                if POLICY.fullmatch(_name(root)) and any(map(CHOOSING.search, self.scope)):
                    picks = target is not root or any(map(CHOOSING.search, _words(node)))
                    site = self._site(node, False, self.scope, node.lineno * picks)
                    after.append(f"{HOOKS}.chose({site}, {ast.unparse(root)})")
        return [*_parsed("\n".join(before), node), node, *_parsed("\n".join(after), node)]

    visit_AugAssign = visit_AnnAssign = visit_Assign

    def _site(self, node: ast.stmt, *facts: Any) -> int:
        self.sites.append(Site(self.filename, node.lineno, *facts))
        return len(self.sites) - 1


def _as_sweeps(node: Any) -> list[ast.stmt]:
    """If the statement solves A v = b, it takes v from the sweeps that are returned."""
    for part in ast.walk(node):
        for field, child in ast.iter_fields(part):
            if isinstance(child, ast.expr) and (system := _system(child)):
                setattr(
                    part, field, ast.copy_location(ast.Name("solved_values", ast.Load()), child)
                )
                return _parsed(SOLVING.format(*map(ast.unparse, system)), node)
    return []


def _system(node: ast.expr) -> tuple[ast.expr, ast.expr] | None:
    match node:
        case ast.Call(ast.Attribute(owner, "solve"), [a, b]) if _name(owner) == "linalg":
            return a, b
        case (
            ast.BinOp(ast.Call(inverse, [a]), ast.MatMult(), b)
            | ast.Call(ast.Attribute(ast.Call(inverse, [a]), "dot"), [b])
            | ast.Call(ast.Attribute(_, "dot" | "matmul"), [ast.Call(inverse, [a]), b])
        ) if _name(inverse) in ("inv", "pinv"):
            return a, b
    return None


def _hook_rewards(node: ast.AST, backs_up: bool, discounted: bool = False) -> None:
    """In a backup, pass each reward that is added to something else through `Watcher.paid`."""
    match node:
        case ast.Subscript() if backs_up:
            return
        case ast.BinOp(left, ast.Mult(), right):
            discounted |= any(DISCOUNT.fullmatch(_root(side)) for side in (left, right))
        case ast.BinOp(left, ast.Add(), right):
            for side, one, other in (("left", left, right), ("right", right, left)):
                written = discounted and not any(_words(one)) and isinstance(other, ast.Subscript)
                named = names.REWARD.fullmatch(_root(one)) and any(_words(other))
                if backs_up and (written or (named and not _has_reward(other))):
                    (call,) = _parsed(f"{HOOKS}.paid(0, {discounted})", node)
                    call.value.args[0] = one
                    setattr(node, side, call.value)
                    return
    for part in ast.iter_child_nodes(node) if backs_up else ():
        _hook_rewards(part, backs_up, discounted)


def _has_reward(node: ast.AST) -> bool:
    parts = () if isinstance(node, ast.Subscript) else ast.iter_child_nodes(node)
    return bool(names.REWARD.fullmatch(_root(node))) or any(map(_has_reward, parts))


def _states(loop: ast.For) -> str:
    own, stores = _words(loop.target), False
    for part in ast.walk(loop):
        if isinstance(part, ast.Assign) and own & _words(part.value) - {""}:
            own = own.union(*(_words(x) for x in part.targets if isinstance(x, ast.Name)))
        elif isinstance(part, ast.Subscript) and isinstance(part.ctx, ast.Store):
            table = names.is_values(_root(part)) or POLICY.fullmatch(_root(part))
            stores |= bool(table and own & _words(part) - {""})
    acts = any(map(names.ACTION.fullmatch, _words(loop.iter) | {_name(loop.target)}))
    return ast.unparse(loop.iter) if stores and not acts else ""


def _is_capped(loop: ast.For | ast.While) -> bool:
    parts = list(ast.walk(loop))
    steps = (p for p in parts if isinstance(p, ast.AugAssign | ast.Assign))
    counted = (re.fullmatch(r"([\w.]+) (\+=|-=|= \1 [-+]) 1", ast.unparse(p)) for p in steps)
    counters = {x[1].split(".")[-1] for x in counted if x} | {_name(getattr(loop, "target", loop))}
    tests = [p.test for p in parts if isinstance(p, ast.While) or _leaves(p)]  # type: ignore[attr-defined]
    return any(_words(test) & counters - {""} for test in tests)


def _leaves(node: ast.AST) -> bool:
    exits = ast.Break | ast.Return | ast.Raise
    return isinstance(node, ast.If) and any(isinstance(p, exits) for p in ast.walk(node))


def _only_if(test: str, node: ast.stmt) -> ast.stmt:
    (guard,) = _parsed(f"if {test}: 0", node)
    guard.body = [node]
    return guard  # type: ignore[no-any-return]


def _index(item: Any) -> str:
    return ast.unparse(ast.Subscript(ast.Name("_"), item.slice))[2:-1]


def _root(node: ast.AST) -> str:
    """The name of the variable, table or function from which an expression takes its value."""
    while isinstance(node, ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return _root(node.value) if _name(node) == "get" and hasattr(node, "value") else _name(node)


def _words(scope: ast.AST) -> frozenset[str]:
    """The names in it, but for those that are only printed."""
    printed = isinstance(scope, ast.JoinedStr) or _name(getattr(scope, "func", scope)) == "print"
    parts = () if printed else ast.iter_child_nodes(scope)
    return frozenset([_name(scope)]).union(*map(_words, parts))


def _name(node: ast.AST) -> str:
    return getattr(node, "id", None) or getattr(node, "attr", "")


def _parsed(text: str, at: ast.AST) -> list[Any]:
    tree = ast.parse(text)
    for part in ast.walk(tree):
        ast.copy_location(part, at)
    return tree.body
