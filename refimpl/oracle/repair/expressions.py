"""Edits within one statement. Each function undoes one family of slips."""

import ast
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import combinations, pairwise, permutations, product

from refimpl.oracle.repair.code import is_variable, parts, root_of, targets
from refimpl.oracle.repair.idioms import role
from refimpl.oracle.repair.scope import NUMBERS, Edit, Scope, unlikeness
from refimpl.oracle.repair.tracing import Kind

Rewrites = Iterator[tuple[float, str]]  # each new text for a node, with its cost

# Words that are taken for one another, the commonest first.
FAMILIES = [
    family.split("|")
    for family in (
        "*|+|-|/|**|//|%",
        "+=|=|*=|-=|/=",
        "==|<|>|<=|>=|!=",
        "or|and",
        "not in|in",
        "is not|is",
        "==|is",
        "!=|is not",
        "max|min|argmax|argmin|sum|mean|abs|len",
        "maximum|minimum",
        "any|all",
        "logical_or|logical_and",
        "zeros|ones|empty",
        "zeros_like|ones_like|empty_like",
        "random|randn|normal",
        "rand|randn",
        "uniform|normal|gauss",
        "float|int|bool",
        "float64|int64|int32|float16",
        "True|False",
        "break|continue|pass",
        "if|elif",
        "values|keys",
        "pop|popleft",
        "append|appendleft",
        "action_space|observation_space",
    )
]
OPPOSITES = [
    set(pair.split("|"))
    for pair in re.split(" ", "+|- +=|-= <|> <=|>= ==|!= max|min argmax|argmin or|and")
]
DEAREST = 7.5  # an edit of this cost is never reached
ERROR = re.compile(r"delta|err|diff|δ")  # a variable that holds a difference
WORD = re.compile(r"\b(?:not in|is not|\w+)\b|[-+*/%<>=!]+")


def within(statement: ast.stmt, scope: Scope) -> Iterator[Edit]:
    nodes = [node for node in parts(statement) if isinstance(node, ast.expr)]
    for node in nodes:
        for family in (
            _other_value,
            _at_hand,
            _less,
            _more,
            _other_call,
            _other_reading,
            _other_index,
        ):
            for cost, text in (each for each in family(node, scope) if each[0] < DEAREST):
                edit = scope.replace(cost, (node, _fitted(text, node, scope)))
                yield edit._replace(family=family)
    for change in (_words, _brackets, _swaps, _throughout):
        yield from (edit._replace(family=change) for edit in change(statement, nodes, scope))


def _other_value(node: ast.expr, scope: Scope) -> Rewrites:
    """A wrong name, index or constant."""
    kind, text = scope.kind(node), ast.unparse(node)
    stored = isinstance(getattr(node, "ctx", None), ast.Store)
    if kind is Kind.OTHER or (kind is None and isinstance(node, ast.Attribute)):
        return
    whole = isinstance(scope.code.parents[node], ast.Assign | ast.keyword | ast.Return)
    constant = isinstance(node, ast.Constant)
    base = 1 + 1.5 * stored if is_variable(node) else 5 - 1.5 * (constant + whole)
    beside = set(map(ast.unparse, getattr(scope.code.parents[node], "values", ())))
    for name in scope.variables(kind) if kind else scope.variables(*NUMBERS):
        if name not in beside:
            yield base + 2 * scope.unlike(text, name) + scope.price(name), name
    if kind in NUMBERS:  # `0` may stand for any number
        for name in scope.variables(*NUMBERS):
            yield base + 4 - 3 * constant + scope.price(name), name
    if kind in (*NUMBERS, None):
        for entry in scope.entries:
            yield 4 + constant + 2 * unlikeness(text, entry) + scope.price(entry), entry
    for table in scope.variables(Kind.TABLE) if is_variable(node) and not stored else ():
        if unlikeness(text, table) <= 0.1:  # as `reward` for `rewards[t]`
            yield from ((2, f"{table}[{k}]") for k in scope.variables(Kind.INTEGER))
    for offset in scope.offsets if kind is Kind.INTEGER and not stored else ():
        yield (
            2.5 + (offset.lineno != node.lineno) + (text not in ast.unparse(offset)),
            ast.unparse(offset),
        )
    match node:
        case ast.Constant(int() | float() as x) if kind in NUMBERS:
            others = (
                type(x)(0),
                type(x)(1),
                *[x + 1, x - 1, float(x), -1] * (kind is Kind.INTEGER),
            )
            yield from ((2 + k / 4, str(other)) for k, other in enumerate(others))
            yield from ((4 - 2 * whole, 'float("-inf")'), (4.5, "1e-10"))
        case _ if kind in (*NUMBERS, None) and not stored:
            yield from ((4 - 1.5 * (whole and is_variable(node)), "0"), (5, "1"))


def _at_hand(node: ast.expr, scope: Scope) -> Rewrites:
    """Something else subtracted than the entry that is updated, or a call that is made again."""
    parent, statement = scope.code.parents[node], scope.code.statement_at(node.lineno)
    if (
        statement
        and isinstance(parent, ast.BinOp)
        and (type(parent.op), parent.right) == (ast.Sub, node)
    ):
        yield from ((0, scope.code.of(x)) for x in targets(statement) if not is_variable(x))
    for other in scope.statements if isinstance(node, ast.Call) else ():
        if isinstance(other, ast.Assign) and scope.code.of(other.value) == scope.code.of(node):
            yield from [(1, scope.code.of(other.targets[0]))] * (other is not statement)


def _less(node: ast.expr, scope: Scope) -> Rewrites:
    """A term, a factor, a sign, a call or an argument too many."""
    inner = [child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr)]
    match node:
        case ast.Call(function, arguments, keywords):
            inner = [*arguments, *[getattr(function, "value", function)] * (not arguments)]
            given = [scope.code.of(each) for each in (*arguments, *keywords)]
            for rest in combinations(given, len(given) - 1) if given else ():
                cost = 1.5 if keywords and given[-1] not in rest else 4
                yield cost, f"{scope.code.of(function)}({', '.join(rest)})"
        case ast.Subscript(whole):
            inner = [whole]
        case ast.Attribute() | ast.Slice() | ast.Tuple() | ast.List() | ast.Compare():
            inner = []
    for child in inner:
        slight = isinstance(node, ast.UnaryOp | ast.BoolOp) or isinstance(inner[-1], ast.Constant)
        shares = scope.code.of(node).endswith(".copy()")  # which hides a slip by making an alias
        yield (1.8 if slight and child is inner[0] else 3) + 3 * shares, scope.code.of(child)


def _more(node: ast.expr, scope: Scope) -> Rewrites:
    """A term, a factor, a mask, a sign or a call too few."""
    kind, parent, plain = scope.kind(node), scope.code.parents[node], scope.code.of(node)
    dotted = isinstance(parent, ast.Attribute) and not isinstance(node, ast.BinOp)
    if isinstance(getattr(node, "ctx", None), ast.Store) or dotted:
        return
    text, flags = _operand(plain, "x * y"), scope.flags
    if isinstance(parent, ast.For | ast.comprehension) and node is parent.iter:
        yield from ((2.5, f"reversed({plain})"), (3.5, f"reversed(list({plain}))"))
        yield from [(2.5, f"set({plain})")] * is_variable(node)
    tested = node is getattr(parent, "test", None)
    if kind is Kind.FLAG or tested or plain in flags:
        yield (
            2.2 - 1.5 * tested + 2.5 * isinstance(node, ast.Compare),
            f"not {_operand(plain, 'not x')}",
        )
        for flag, word in product(sorted(set(flags) - {plain}), ("or", "and not", "and")):
            yield 3.5 + (word != "or") + scope.price(flag), f"{plain} {word} {flag}"
    if kind is Kind.TABLE:
        alias = isinstance(parent, ast.Assign) and is_variable(node)
        yield from (
            (3.5 - 2.5 * alias, f"{text}.copy()"),
            (4.5, f"{text}[::-1]"),
            (4, f"max({plain})"),
        )
        yield from ((5.5, f"{text}[{part}]") for part in ("1:", ":-1"))
        yield from ((4.5, f"{text}[{name}]") for name in scope.variables(Kind.INTEGER, Kind.KEY))
        for name, part in product(scope.variables(Kind.INTEGER), ("[:{}]", "[{}:]")):
            yield 5 + scope.price(name), text + part.format(name)
        yield 3.5, f"{text}.values()"
    indexed = isinstance(parent, ast.Subscript) and node is parent.value
    if kind in (Kind.OTHER, Kind.KEY) or indexed or isinstance(parent, ast.Expr) or tested:
        return
    ranged = isinstance(parent, ast.Call) and ast.unparse(parent.func) == "range"
    counts = kind is Kind.INTEGER or (kind is None and (ranged or plain.startswith("len(")))
    if not isinstance(node, ast.Constant):
        yield from ((2.5 if counts else 6, f"{plain} {sign} 1") for sign in "+-")
    yield from ((3 if kind is Kind.FLAG else 4.5, f"1 - {text}"), (4 + counts, f"-{text}"))
    yield 4 + 2 * counts - 2 * isinstance(getattr(node, "op", None), ast.Sub), f"abs({plain})"
    if kind is Kind.FLAG:
        return
    for name in scope.variables(Kind.INTEGER):
        cost = 5.5 + scope.price(name)
        signs = ("+", "-", "%") if counts else ("**", "/")
        yield from ((cost - 1, f"{text} {sign} {name}") for sign in signs)
        yield from [(cost, f"min({plain}, {name})")] * counts
    if role(plain) in ("gamma", "lam") and is_variable(node):
        yield from ((2.5, f"{text} ** {name}") for name in scope.variables(Kind.INTEGER))
        for one, other in permutations(scope.variables(Kind.INTEGER), 2):
            yield 5, f"{text} ** ({one} - {other})"
    if counts and isinstance(parent, ast.Subscript | ast.Tuple | ast.Slice):
        return
    statement = next(outer for outer in scope.code.around(node) if isinstance(outer, ast.stmt))
    stored = "".join(map(ast.unparse, targets(statement)))
    if stored and node is getattr(statement, "value", None):
        yield 4 - 2.5 * ("abs" in plain), f"max({stored}, {plain})"
    whole = (name for name in scope.variables(Kind.INTEGER) if role(name) in ("p", "r"))
    for name in [*scope.variables(Kind.REAL), *whole, *scope.entries]:
        cost = 4 + 2 * counts + scope.price(name) + isinstance(node, ast.Constant)
        estimate = ("[" in name) * (1 + 1.5 * (name == stored or bool(ERROR.search(stored))))
        leads = role(name) == "p" or (name in scope.settings and role(name) != "lam")
        yield (
            cost - 1 + (name not in scope.settings and not leads),
            f"{name} * {text}" if leads else f"{text} * {name}",
        )
        yield from ((cost + 0.5, f"(1 - {name}) * {text}"), (cost + 1.5, f"{text} / {name}"))
        if name in scope.fixed - scope.unread:
            continue  # as a term, it could only cancel itself
        yield from ((cost + 1, f"{plain} + {name}"), (cost + 1 - estimate, f"{plain} - {name}"))
        yield cost + 2, f"{name} + {plain}"
        for factor in _rates(scope):
            yield cost + 2 - (name == stored) + scope.price(factor), f"{plain} + {factor} * {name}"
    for name in flags:
        yield 4 + scope.price(name), f"{text} * (not {name})"
        if isinstance(parent, ast.Assign):
            yield 3.8 + scope.price(name), f"0 if {name} else {plain}"
    for name, total in product(scope.variables(Kind.TABLE), ("len", "sum")):
        yield 4.5 + scope.price(name), f"{text} / {total}({name})"
    for name in scope.variables(Kind.TABLE) if kind is Kind.TABLE else ():
        forms = (f"{text} * {name}", f"{plain} + {name}", f"{plain} - {name}")
        yield from ((5 + scope.price(name), form) for form in (*forms, f"{text} * (1 - {name})"))


def _other_call(node: ast.expr, scope: Scope) -> Rewrites:
    """A wrong or missing argument, or something else where a function of the file should be."""
    statement = scope.code.parents[node]
    for callee, taken in _functions(scope).items():
        if isinstance(node, ast.Call) and ast.unparse(node.func).endswith(
            callee.removeprefix("self")
        ):
            given = list(map(scope.code.of, (*node.args, *node.keywords)))
            for k, name in enumerate(taken[: len(node.args)]):
                if name in scope.kinds:
                    arguments = ", ".join([*given[:k], name, *given[k + 1 :]])
                    yield 2, f"{scope.code.of(node.func)}({arguments})"
            for name, value in product(taken[len(node.args) :], scope.variables(*NUMBERS)):
                text = f"{scope.code.of(node)[:-1].rstrip(', ')}, {name}={value})"
                yield 2 + 4 * unlikeness(name, value), text.replace("(, ", "(")
    if isinstance(statement, ast.Assign) and node is statement.value:
        yield from _calls(scope)


@lru_cache(maxsize=8)
def _functions(scope: Scope) -> dict[str, list[str]]:
    """The parameters of the file's other functions, by how each is called."""
    found = {}
    for function in scope.code.statements.values():
        if isinstance(function, ast.FunctionDef) and function is not scope.node:
            taken = [argument.arg for argument in function.args.args]
            method = taken[:1] == ["self"]
            found["self." * method + function.name] = taken[method:]
    return found


@lru_cache(maxsize=8)
def _calls(scope: Scope) -> list[tuple[float, str]]:
    """Calls of them that might be meant: with arguments of like names, or as they are elsewhere."""
    found, known = [], sorted(name for name in scope.kinds if "[" not in name)
    for callee, taken in _functions(scope).items():
        options = [sorted(known, key=lambda k: (k != n, unlikeness(n, k)))[:3] for n in taken]
        for k, option in ((k, o) for k, each in enumerate(options) for o in each):
            given = [option if j == k else each[0] for j, each in enumerate(options)]
            found.append((4.5, f"{callee}({', '.join(given)})"))
    for call in ast.walk(scope.node):
        if isinstance(call, ast.Call) and ast.unparse(call.func) in _functions(scope):
            found += ((3.5 + cost, text) for cost, text in _respelt(scope.code.of(call), scope))
    return found


def _other_reading(node: ast.expr, scope: Scope) -> Rewrites:
    """One entry for the best of a row or the other way round, and one row for many."""
    of = scope.code.of
    match node:
        case ast.Subscript(row, ast.Tuple([state, _]), ast.Load()):
            yield 3.5, f"{of(row)}[{of(state)}].max()"
        case ast.Subscript(ast.Subscript() as row, _, ast.Load()):
            yield 3.5, f"max({of(row)})"
        case ast.Subscript(row, ast.Name(name), ast.Load()) if role(of(row)) == "r":
            yield 2.5, f"sum({of(row)}[{name}:])"
        case ast.UnaryOp(ast.Not(), value) if scope.kind(value) is not Kind.FLAG:
            yield 2, f"{of(value)} is None"
        case ast.Call(ast.Attribute(items, "setdefault"), [key, item]):
            yield 2, f"{of(items)}[{of(key)}] = {of(item)}"
        case ast.Call(ast.Attribute(items, "append"), [item]):
            yield 3, f"{of(items)}.insert(0, {of(item)})"
        case ast.Call(ast.Attribute(_, "choice"), [_], []):
            for name in scope.variables(Kind.TABLE):
                yield 4 + scope.price(name), f"{of(node)[:-1]}, p={name})"
        case ast.Call(ast.Attribute(_, "pop") as function, []):
            yield 2, f"{of(function)}(0)"
        case ast.Call(_, [row]) | ast.Call(ast.Attribute(row), []) if scope.kind(row) is Kind.TABLE:
            opened = of(node)[:-1] + ", " * bool(node.args)
            yield from ((1 + cost, f"sum({text} * {of(row)})") for cost, text in _calls(scope))
            yield from ((4, f"{opened}key={of(row)}.get)"), (4, f"{opened}axis=1)"))
            for name in scope.variables(Kind.INTEGER, Kind.KEY):
                yield 3.5 + scope.price(name), f"{of(row)}[{name}]"
            for name in scope.variables(Kind.TABLE):
                yield 5 + scope.price(name), f"sum({name} * {of(row)})"
        case ast.BinOp(ast.List([ast.BinOp() | ast.List() | ast.Call() as row]), ast.Mult(), count):
            yield 1, f"[{of(row)} for _ in range({of(count)})]"


def _other_index(node: ast.expr, scope: Scope) -> Rewrites:
    """An index with a part too few or too many, or the wrong end of a list."""
    of = scope.code.of
    if isinstance(node, ast.Constant) and isinstance(scope.code.parents[node], ast.Assign):
        for entry, end in product(scope.entries, ("0]", "-1]")):
            yield 3, re.sub(r"\w+]$", end, entry)
    elif isinstance(node, ast.Subscript):
        yield from ((4, of(root_of(node)) + index) for index in scope.indices)
        for part in node.slice.elts if isinstance(node.slice, ast.Tuple) else ():
            yield 3.5, f"{of(node.value)}[{of(part)}]"
        for name in ["1", "-1", ":-1", *scope.variables(Kind.INTEGER)] * isinstance(
            node.slice, ast.Slice
        ):
            yield from ((3.5, f"{of(node.value)}[{part}]") for part in (f":{name}", f"{name}:"))
    elif isinstance(node, ast.Name) and role(node.id) == "s":
        actions = (name for name in scope.variables(*Kind) if role(name) == "a")
        yield from ((4.5, f"({node.id}, {action})") for action in actions)


def _words(statement: ast.stmt, nodes: list[ast.expr], scope: Scope) -> Iterator[Edit]:
    """A wrong operator, keyword or function."""
    start, end = _extent(statement, nodes, scope)
    start = scope.code.span(statement.iter)[0] if isinstance(statement, ast.For) else start
    accumulates = any(
        scope.kind(target) in (Kind.REAL, Kind.TABLE) for target in targets(statement)
    )
    for word in WORD.finditer(scope.code.text, start, end):
        for family in (family for family in FAMILIES if word[0] in family):
            for rank, other in enumerate(family):
                cost = 0.5 if {word[0], other} in OPPOSITES else 1.5 + rank * 2 / len(family) ** 1.2
                cost -= 0.3 * (rank < family.index(word[0]))
                cost += 2 * (word[0] == "=" and not accumulates)
                yield Edit(cost, ((word.span(), other),))


def _brackets(statement: ast.stmt, nodes: list[ast.expr], scope: Scope) -> Iterator[Edit]:
    """A pair of brackets missing, or one too many, or either end of one misplaced."""
    operations = [node for node in nodes if isinstance(node, ast.BinOp | ast.BoolOp | ast.IfExp)]
    operands = [c for n in operations for c in ast.iter_child_nodes(n) if isinstance(c, ast.expr)]
    spans = [scope.code.span(node) for node in (*operations, *operands)]
    starts, ends = sorted({a for a, _ in spans}), sorted({b for _, b in spans})
    for start, end in product(starts, ends):
        if start < end and (start, end) not in spans:
            before = re.search(r"([\w.]+) ?\* ?$", scope.code.text[max(0, start - 40) : start])
            cost = 1.5 if before and role(before[1]) in ("p", "alpha") else 3.5
            yield Edit(cost, (((start, start), "("), ((end, end), ")")))
    for node in operations:
        match node:
            case ast.BinOp(factor, ast.Mult(), ast.BinOp(term, ast.Add(), rest)):
                first, second, third = map(scope.code.of, (term, factor, rest))
                text = f"{first} + {second} * {third}"
                if isinstance(factor, ast.BinOp) and isinstance(factor.op, ast.Mult):
                    outer, inner = map(scope.code.of, (factor.left, factor.right))
                    text = f"{outer} * ({first} + {inner} * {third})"
                cost = 3.5 - 2 * (role(first) == "r")
                yield from (
                    scope.replace(cost, (node, t)) for t in (text, _fitted(text, node, scope))
                )
    opened = []
    for k in range(*_extent(statement, nodes, scope)):
        if scope.code.text[k] == "(":
            opened.append(k)
        elif scope.code.text[k] == ")" and opened:
            left, right = (((j, j + 1), "") for j in (opened.pop(), k))
            yield from (Edit(3, (right, ((end, end), ")"))) for end in ends if end != k)
            if not re.match(r"[\w\])]", scope.code.text[left[0][0] - 1]):  # it is no call
                yield Edit(3, (left, right))
                yield from (Edit(3.5, (left, ((start, start), "("))) for start in starts)


def _swaps(statement: ast.stmt, nodes: list[ast.expr], scope: Scope) -> Iterator[Edit]:
    """Two arguments, operands, indices, branches or variables in each other's place."""
    pairs: list[tuple[ast.expr, ast.expr]] = []
    for node in nodes:
        match node:
            case ast.BinOp(a, ast.Sub() | ast.Div() | ast.Pow(), b) | ast.IfExp(_, a, b):
                pairs.append((a, b))
            case ast.Call(args=items) | ast.Tuple(items):
                pairs += pairwise(items)
    swaps = [(2.5, a, b) for a, b in pairs]
    variables = [n for n in nodes if is_variable(n) and scope.kind(n) not in (Kind.OTHER, None)]
    for a, b in combinations(variables, 2):
        if scope.kind(a) is scope.kind(b):
            swaps.append((2.3 + 2 * unlikeness(ast.unparse(a), ast.unparse(b)), a, b))
    numbers = sorted((n for n in nodes if scope.kind(n) is Kind.REAL), key=scope.code.span)
    for a, b in combinations(numbers, 2):
        if scope.code.span(a)[1] < scope.code.span(b)[0]:
            swaps.append((4, a, b))
    for cost, a, b in swaps:
        first, second = (_fitted(scope.code.of(x), y, scope) for x, y in ((b, a), (a, b)))
        yield scope.replace(cost, (a, first), (b, second))


def _throughout(statement: ast.stmt, nodes: list[ast.expr], scope: Scope) -> Iterator[Edit]:
    """The same slip more than once: a wrong name, or one entry where the whole table is meant."""
    start, end = _extent(statement, nodes, scope)
    for cost, text in _respelt(scope.code.text[start:end], scope):
        yield Edit(3 + cost, (((start, end), text),))
    entries = [n for n in nodes if isinstance(n, ast.Subscript) and scope.kind(n) is Kind.REAL]
    if entries and isinstance(statement, ast.AugAssign):
        yield scope.replace(3.5, *((node, scope.code.of(root_of(node))) for node in entries))


def _respelt(text: str, scope: Scope) -> Rewrites:
    """The text as it is, and with one variable changed for another wherever it stands."""
    yield 0, text
    for kind in (Kind.KEY, Kind.TABLE, *NUMBERS):
        for old, new in permutations(scope.variables(kind), 2):
            if old in text and scope.unlike(old, new) < 0.7:
                pattern = rf"(?<![\w.]){re.escape(old)}\b"
                yield 2 * scope.unlike(old, new), re.sub(pattern, new, text)


def _rates(scope: Scope) -> list[str]:
    return [name for name in scope.settings if name in scope.unread or role(name) == "gamma"]


def _extent(statement: ast.stmt, nodes: list[ast.expr], scope: Scope) -> tuple[int, int]:
    """A whole statement, or only the head of one that holds others."""
    start, end = scope.code.span(statement)
    if hasattr(statement, "body"):
        end = max((scope.code.span(node)[1] for node in nodes), default=start)
    return start, end


def _fitted(text: str, node: ast.expr, scope: Scope) -> str:
    """In brackets, if it needs them in the place of this node."""
    start, end = scope.code.span(node)
    if scope.code.text[start - 1] + scope.code.text[end] == "()":
        return text
    match parent := scope.code.parents[node]:
        case ast.BinOp(left, operator):
            loose = isinstance(operator, ast.Add) or (
                isinstance(operator, ast.Sub) and node is left
            )
            return _operand(text, "x + y" if loose else "x * y")
        case ast.UnaryOp(ast.Not()) | ast.BoolOp():
            return _operand(text, "not x")
        case ast.UnaryOp() | ast.Attribute() | ast.Subscript():
            return text if node is getattr(parent, "slice", None) else _operand(text, "x")
    return text


def _operand(text: str, level: str) -> str:
    """In brackets, if it binds less tightly than the example `level`."""
    outside, count = text, 1
    while count:
        outside, count = re.subn(r"[(\[][^()\[\]]*[)\]]", "", outside)
    looser = {
        "not x": r"\b(if|or|and)\b",
        "x + y": r"\b(if|or|and|not)\b|[<>=]",
        "x * y": r"\b(if|or|and|not)\b|[<>=]|.[-+]",
        "x": r"[^\w.]",
    }
    return f"({text})" if re.search(looser[level], outside) else text
