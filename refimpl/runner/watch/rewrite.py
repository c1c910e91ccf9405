"""Adds calls of a watcher to a program's syntax tree. Every statement keeps its line."""

import ast
from typing import Any, NamedTuple

from refimpl.runner.source import Source
from refimpl.runner.statements import callees
from refimpl.runner.watch import names

WATCHER = "__watch__"  # the builtin name by which rewritten code finds it
ORDERS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE)
STEPPING = (names.STEP, names.MOVE, names.RESET)
UNUSED = ("",)  # the results of a call that is a statement
Returns = dict[str, tuple[str, ...]]  # by function, the names of results that include a reward
FRAME_INDEXERS = {"loc", "at", "iloc", "iat"}


class Site(NamedTuple):
    """A place that calls the watcher.

    `results` names the variables that a call sets, or those that a reward is added up from.
    """

    filename: str
    line: int
    name: str
    results: tuple[str, ...] = ()
    learns: bool = False

    @property
    def stores_values(self) -> bool:
        return names.is_values(self.name, self.learns)


def learns(node: ast.AST) -> bool:
    """Whether it changes a table or weights by something that a step size is part of."""
    match node:
        case ast.Assign([ast.Subscript() as target], value) | ast.AugAssign(target, _, value):
            pass
        case ast.Assign([target], value) if _text(target) in _read_by(value) - {""}:
            pass
        case _:
            return False
    table, words = ast.unparse(target).partition("[")[0], [*map(_last_name, ast.walk(value))]
    paid = any(map(names.REWARD.fullmatch, words)) or table.endswith("policy")  # as Q may be called
    aside = names.ASIDE.fullmatch(table) or (names.BOOKKEEPING.fullmatch(table) and not paid)
    return "alpha" in map(names.setting_named, words) and (names.is_values(table) or not aside)


def learns_itself(source: Source) -> bool:
    return any(learns(node) for each in source.statements for node in ast.walk(each.node))


class Rewriter(ast.NodeTransformer):
    """Reports each loop, each store into a collection, and each call that may be a step."""

    def __init__(self, filename: str, sites: list[Site], returns: Returns) -> None:
        self.filename, self.sites, self.returns = filename, sites, returns
        self.drawn: set[str] = set()  # the variables that hold a random number
        self.normal: set[str] = set()  # and a normal one
        self.catching = False  # the program itself may be waiting for an error here
        self.comparing = False
        self.learning = False  # in a statement that `learns`

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, ast.stmt):
            self.learning = learns(node)
        return super().visit(node)

    def generic_visit(self, node: ast.AST) -> ast.AST:
        """A simple statement that fails asks whether it may be passed over."""
        catching, self.catching = self.catching, self.catching or isinstance(node, ast.Try)
        comparing, self.comparing = self.comparing, self.comparing or isinstance(node, ast.Compare)
        super().generic_visit(node)
        self.comparing = comparing
        if isinstance(node, ast.FunctionDef | ast.For | ast.If | ast.With) and not self.catching:
            node.body = [_excusable(statement) for statement in node.body]
        self.catching = catching
        return node

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        """The names in a `return` may say that its function is a step."""
        values = (part.value for part in ast.walk(node) if isinstance(part, ast.Return))
        for items in (value.elts for value in values if isinstance(value, ast.Tuple | ast.List)):
            reward = names.REWARD if node.name == "step" else names.PLAIN_REWARD
            if any(map(reward.fullmatch, labels := tuple(map(_last_name, items)))):
                self.returns[node.name] = labels
        return self.generic_visit(node)

    def visit_For(self, node: ast.For | ast.While) -> Any:
        whole = not any(isinstance(part, ast.Break | ast.Return) for part in ast.walk(node))
        self.generic_visit(node)
        name = f"__loop_{node.lineno}__"
        if isinstance(node, ast.For):
            if _is_sweep(node):
                node.iter = self._hook("sweep", node, "", node.iter)
            over = ast.Attribute(ast.Name(name, ast.Load()), "over", ast.Load())
            node.iter = ast.copy_location(
                ast.Call(over, [node.iter, ast.Constant(whole)], []), node.iter
            )
        check, wrapper = _template(
            f"if {name}.enough(): break\nwith {WATCHER}.loop() as {name}: 0", node
        )
        node.body.insert(0, check)
        wrapper.body = [node]
        return wrapper

    visit_While = visit_For

    def visit_ListComp(self, node: ast.ListComp) -> ast.expr:
        """`[train() for _ in range(runs)]` is a loop too."""
        first = node.generators[0]
        repeats = isinstance(node.elt, ast.Call) and "range" in callees([first.iter])
        repeats &= ast.unparse(first.target) not in map(_text, ast.walk(node.elt))
        self.generic_visit(node)
        if repeats:
            first.iter = self._hook("each", node, "", first.iter)
        return node

    def visit_Call(self, node: ast.Call, results: tuple[str, ...] = ()) -> ast.expr:
        self.generic_visit(node)
        name = _last_name(node.func)
        if name == "append" and _is_appended_reward(node):
            node.args[0] = self._hook("reward", node, "reward", node.args[0])
        if len(results) > 1 and any(map(names.STATE.fullmatch, results)):
            results = tuple("reward" if names.SCORE.fullmatch(x) else x for x in results)
        rewarded = any(map(names.REWARD.fullmatch, results)) and (len(results) > 1 or node.args)
        if name == "binomial" and len(node.args) == 2 and ast.unparse(node.args[0]) == "1":
            node.args[1] = self._with_epsilon(node.args[1], _is_about_epsilon(node.args[1]))
            return self._hook("coin", node, name, node)
        for weights in (each for each in node.keywords if each.arg in ("p", "weights")):
            if (k := _place_of_epsilon(weights.value)) is not None:
                weights.value = self._hook("toss", node, name, weights.value, ast.Constant(k))
                return node
        if names.BEST.fullmatch(name) and len(node.args) < 2 and not rewarded:
            stored = any(names.POLICY.fullmatch(_last_name(part)) for part in ast.walk(node))
            return node if stored else self._hook("best", node, name, node)
        draws = names.DRAW.fullmatch(name) and not (rewarded or len(results) > 1)
        acts = results not in ((), UNUSED) and any(
            map(names.ACTION.fullmatch, map(_last_name, node.args))
        )
        if draws or rewarded or acts or any(p.fullmatch(name) for p in STEPPING):
            hook = "draw" if draws else "call"
            call = self._hook(hook, node, name, node.func, *node.args, results=results)
            call.keywords = node.keywords
            return call
        return node

    def visit_Expr(self, node: ast.Expr) -> ast.stmt:
        value = node.value
        node.value = (
            self.visit_Call(value, UNUSED) if isinstance(value, ast.Call) else self.visit(value)
        )
        return node

    def visit_Assign(self, node: ast.Assign) -> ast.stmt:
        target, value = node.targets[0], node.value
        text = ast.unparse(target)
        read = tuple(_read_by(value))
        rebinds = isinstance(value, ast.BinOp | ast.Call) and text in read
        shaped = isinstance(value, ast.Call) and names.SHAPING.fullmatch(_last_name(value.func))
        if self._is_random(value) and _last_name(target):
            self.drawn.add(_last_name(target))
        if _is_normal(value) and _last_name(target):
            self.normal.add(_last_name(target))
        if isinstance(value, ast.Call):
            results = target.elts if isinstance(target, ast.Tuple | ast.List) else [target]
            node.value = self.visit_Call(value, tuple(map(_last_name, results)))
        elif isinstance(value, ast.Subscript) and names.PLAIN_REWARD.fullmatch(text):
            if isinstance(value.value, ast.Call):  # a look-up is hooked as the reward, below
                value.value = self.visit(value.value)
        else:
            node.value = self.visit(value)
        if _sets_reward(target, value):
            plain = shaped or (text in ("r", "R") and _is_literal(value))
            name, terms = "reward" if plain else text, read if text in read else ()
            node.value = self._hook("reward", node, name, node.value, results=terms)
        elif (
            isinstance(target, ast.Name | ast.Attribute)
            and rebinds
            and not names.BOOKKEEPING.fullmatch(text)
        ):
            node.value = self._hook("rebound", node, text, self._before(target), node.value)
        node.targets = [self.visit(each) for each in node.targets]
        return node

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        """In `x + γ * Q[...]`, x may be a reward that no call gave and no variable was set to."""
        if not isinstance(node.op, ast.Add):
            self.generic_visit(node)
            return node
        term = node.left.operand if isinstance(node.left, ast.UnaryOp) else node.left
        while isinstance(term, ast.Subscript):
            term = term.value
        named = isinstance(term, ast.Constant) or names.PAYMENT.fullmatch(_last_name(term))
        discounted = _is_discounted(node.right)
        tables = (x.value for x in ast.walk(node.right) if isinstance(x, ast.Subscript))
        looks = any(names.is_values(_last_name(table)) for table in tables)
        shaped = discounted and _is_shaped(node.left)
        self.generic_visit(node)
        if shaped:
            node.left = self._hook("reward", node, "reward", node.left)
        elif bool(named) + discounted + looks > 1:
            node.left = self._hook("target", node, "", node.left)
        return node

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        """`random() < ε` is a coin, whose side the watcher is told and may change."""
        sides = [node.left, node.comparators[0]]
        drawn = [self._is_random(side) for side in sides]
        if not any(drawn) and any(map(_is_about_epsilon, sides)):  # elsewhere these are noise
            drawn = [_is_normal(side) or _last_name(side) in self.normal for side in sides]
        if not (isinstance(node.ops[0], ORDERS) and len(node.ops) == 1 and sum(drawn) == 1):
            return self.generic_visit(node)  # type: ignore[return-value]
        node.left, node.comparators[0] = (
            side if random else self._with_epsilon(self.visit(side), _is_about_epsilon(side))
            for side, random in zip(sides, drawn, strict=True)
        )
        return self._hook("coin", node, "", node)

    def _is_random(self, node: ast.expr) -> bool:
        """Whether it draws a number, or is a variable that was set to one."""
        called = callees(ast.walk(node))
        return any(map(names.UNIFORM.fullmatch, called)) or _last_name(node) in self.drawn

    def _with_epsilon(self, node: ast.expr, bare: bool) -> ast.expr:
        if _is_epsilon(node):
            return self._hook("epsilon", node, "", node, ast.Constant(bare))
        if isinstance(node, ast.BinOp):
            node.left, node.right = (self._with_epsilon(x, bare) for x in (node.left, node.right))
        return node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.stmt:
        node.target, node.value = self.visit(node.target), node.value and self.visit(node.value)
        return node

    def visit_AugAssign(self, node: ast.AugAssign) -> Any:
        read = tuple(_read_by(node.value))
        self.generic_visit(node)
        target, text = node.target, ast.unparse(node.target)
        if isinstance(target, ast.Subscript):
            return node
        if _sets_reward(target, node.value):
            paid = self._hook("reward", node, text, _loaded(target), results=read)
            return [node, ast.copy_location(ast.Assign([target], paid), node)]
        if names.BOOKKEEPING.fullmatch(text):
            return node
        before = self._hook("keep", node, text, _loaded(target))
        after = self._hook("compare", node, text, _loaded(target))
        return [
            ast.copy_location(ast.Expr(before), node),
            node,
            ast.copy_location(ast.Expr(after), node),
        ]

    def visit_Subscript(self, node: ast.Subscript) -> ast.expr:
        """`Q[s][a] = x` becomes `pen(Q, s)[a] = x`."""
        table = node.value.value if isinstance(node.value, ast.Subscript) else node.value
        priced = isinstance(node.ctx, ast.Load) and names.PRICES.fullmatch(_last_name(table))
        if priced and not self.comparing:
            return self._hook("price", node, "", node)
        self.generic_visit(node)
        field = isinstance(node.slice, ast.Constant) and str(node.slice.value)
        if isinstance(node.ctx, ast.Store) and not (field and names.FIELD.fullmatch(field)):
            root: Any = node.value
            keys: list[ast.expr] = []
            while isinstance(root, ast.Subscript):
                root, keys = root.value, [root.slice, *keys]
            via = ""
            if isinstance(root, ast.Attribute) and root.attr in FRAME_INDEXERS:
                root, via = root.value, root.attr
            if not names.BOOKKEEPING.fullmatch(text := ast.unparse(root)) or self.learning:
                node.value = self._hook("pen", node, text, root, ast.Constant(via), *keys)
        return node

    def _before(self, target: ast.expr) -> ast.expr:
        return self._hook("mark", target, "", _loaded(target))

    def _hook(
        self,
        method: str,
        node: ast.expr | ast.stmt,
        name: str,
        *arguments: ast.expr,
        results: tuple[str, ...] = (),
    ) -> ast.Call:
        self.sites.append(Site(self.filename, node.lineno, name, results, self.learning))
        function = ast.Attribute(ast.Name(WATCHER, ast.Load()), method, ast.Load())
        call = ast.Call(function, [ast.Constant(len(self.sites) - 1), *arguments], [])
        return ast.copy_location(call, node)


def _is_sweep(loop: ast.For) -> bool:
    """Whether it tries one α, λ or amount of planning after another."""
    match loop.iter:
        case ast.Call(ast.Name("range"), [ast.Call(ast.Name("len"), [values])]):
            return bool(names.SWEPT.fullmatch(_last_name(values)))
        case ast.Call(ast.Name("range")):
            return False
    return any(names.SWEPT.fullmatch(_last_name(part)) for part in ast.walk(loop.target))


def _is_appended_reward(call: ast.Call) -> bool:
    """`rewards.append(-1)` sets a reward as `reward = -1` does."""
    listed = names.REWARDS.fullmatch(_last_name(getattr(call.func, "value", call)))
    return bool(listed and call.args) and _is_literal(call.args[0])


def _is_literal(node: ast.expr) -> bool:
    """Whether it is a number that is written out, or a choice among such."""
    if isinstance(node, ast.IfExp):
        return _is_literal(node.body) and _is_literal(node.orelse)
    return isinstance(getattr(node, "operand", node), ast.Constant)


def _read_by(value: ast.expr) -> set[str]:
    """The variables that it reads, other than those of its own comprehensions and lambdas."""
    parts = list(ast.walk(value))
    own = {_text(x) for x in parts if isinstance(getattr(x, "ctx", None), ast.Store)}
    return set(map(_text, parts)) - own - {x.arg for x in parts if isinstance(x, ast.arg)}


def _is_shaped(node: ast.expr) -> bool:
    """`reward - 10` in a target sets a reward, as `reward -= 10` before it would."""
    match node:
        case ast.BinOp(ast.Name(name), ast.Add() | ast.Sub(), ast.Constant()):
            return bool(names.PLAIN_REWARD.fullmatch(name))
    return False


def _is_discounted(node: ast.expr) -> bool:
    match node:
        case ast.BinOp(left, ast.Mult(), right):
            return "gamma" in (names.setting_named(_last_name(x)) for x in (left, right))
    return False


def _is_normal(node: ast.expr) -> bool:
    return any(map(names.NORMAL.fullmatch, callees([node])))


def _is_epsilon(node: ast.expr) -> bool:
    name = _last_name(node.func if isinstance(node, ast.Call) else node)
    return names.setting_named(name) == "epsilon"


def _is_about_epsilon(node: ast.expr) -> bool:
    """Whether it is ε or has the term 1 - ε, so that ε is the rate and no mere start of one."""
    match node:
        case ast.BinOp(_, ast.Sub(), right) if _is_epsilon(right):
            return "1" in ast.unparse(node.left)
        case ast.BinOp(left, ast.Add(), right):
            return any(isinstance(x, ast.BinOp) and _is_about_epsilon(x) for x in (left, right))
    return _is_epsilon(node)


def _place_of_epsilon(weights: ast.expr) -> int | None:
    """A draw with the weights ε and 1 - ε is a coin."""
    items = weights.elts if isinstance(weights, ast.List | ast.Tuple) else []
    if len(items) != 2 or not all(map(_is_about_epsilon, items)):
        return None
    return next((k for k, item in enumerate(items) if _is_epsilon(item)), None)


def _sets_reward(target: ast.expr, value: ast.expr) -> bool:
    """A variable named like a reward may hold a return instead, which has been discounted."""
    used = (_last_name(node) for node in ast.walk(value) if isinstance(node, ast.expr))
    named = isinstance(target, ast.Name) and names.REWARD.fullmatch(target.id)
    return bool(named) and not any(names.is_plainly(name) for name in used)


def _excusable(statement: ast.stmt) -> ast.stmt:
    simple = isinstance(statement, ast.Expr | ast.Assign | ast.AugAssign | ast.Assert)
    if not simple or isinstance(getattr(statement, "value", None), ast.Constant):
        return statement
    (guard,) = _template(
        f"try: 0\nexcept Exception:\n if not {WATCHER}.excused(): raise", statement
    )
    guard.body = [statement]
    return guard  # type: ignore[no-any-return]


def _template(text: str, at: ast.stmt) -> list[Any]:
    tree = ast.parse(text)
    for part in ast.walk(tree):
        ast.copy_location(part, at)
    return tree.body


def _last_name(node: ast.AST) -> str:
    return getattr(node, "id", None) or getattr(node, "attr", "")


def _text(node: ast.AST) -> str:
    return ast.unparse(node) if isinstance(node, ast.Name | ast.Attribute) else ""


def _loaded(target: ast.expr) -> ast.expr:
    if isinstance(target, ast.Attribute):
        return ast.copy_location(ast.Attribute(target.value, target.attr, ast.Load()), target)
    return ast.copy_location(ast.Name(_last_name(target), ast.Load()), target)
