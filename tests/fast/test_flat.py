"""A flattened method does what the method does, or is refused."""

import ast
from bisect import bisect_right
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, field

import pytest
from hypothesis import given
from hypothesis import strategies as st

from refimpl import fast
from refimpl.fast import flat, lists
from refimpl.fast.records import Parts, is_plain
from refimpl.fast.syntax import within

LIMIT = 3


def sign(x):
    if x < 0:
        return -1
    if x > 0:
        return 1
    return 0


def clamp(x, most=LIMIT):
    if x > most:
        x = most
    return x


@dataclass
class Tally:
    total: int = field(init=False, default=0)
    log: list[int] = field(init=False, default_factory=list)

    def add(self, amount):
        self.total += 1
        self.total += amount
        self.log.append(amount)
        return self.total


@dataclass
class Program:
    """Each public method holds one thing that inlining could get wrong."""

    first: Sequence[int]
    table: list[int]
    one: Tally
    same: Tally
    on: bool = True
    off: bool = False
    out: int = field(init=False, default=0)

    def early_returns(self, x):
        self.out = sign(x) + 10 * sign(x - 2)

    def a_callee_sets_its_parameter(self, x):
        self.out = clamp(x) + 10 * x + 100 * clamp(5, 4)

    def a_parameter_is_set_in_a_branch(self, x):
        if x > 1:
            x = 7
        self.out = x

    def a_field_is_passed_and_then_changed(self, x):
        self.one.add(x)
        self.one.add(self.one.total)

    def a_field_is_named_and_then_changed(self, x):
        before = self.one.total
        self.one.add(x)
        self.out = before

    def a_variable_is_named_and_then_changed(self, x):
        y = x + 1
        before = y
        y = 2 * y
        self.out = before - y

    def a_second_name(self, x):
        y = x + 1
        z, w = y, x
        self.out = z + w

    def an_object_is_shared(self, x):
        self.one.add(x)
        self.same.add(1)

    def a_call_in_one_branch(self, x):
        self.out = self.one.add(1) if x > 0 else self.one.add(2) if self.off else 5

    def a_swap(self, x):
        y = 9
        x, y = y, x
        self.table[0], self.table[1] = self.table[1], self.table[0]
        self.out = 10 * x + y

    def an_unread_result(self, x):
        self.one.add(x)
        _ = self.one.log.pop()

    def flags(self, x):
        self.out = (self.on and x) + 10 * (self.off and x) + 100 * (self.off or x) + (self.on or x)
        if not self.off and x > 0:
            self.out += 1
        if self.off:
            self.out = 0

    def a_branch_with_nothing_left(self, x):
        if x > 0:
            if self.off:
                self.out = 1
        else:
            self.out = 2

    def a_loop_of_known_length(self, x):
        found = -9
        for k in range(LIMIT - 1, -1, -1):
            if self.table[k] > x:
                found = k
        self.out = found

    def a_name_set_only_in_a_loop(self, x):
        for k in range(LIMIT):
            if k <= abs(x):
                last = k
        self.out = last

    def a_name_used_by_two_loops(self, x):
        for k in range(LIMIT):
            self.one.add(k)
        for k in range(x):
            self.one.add(k)

    def a_branch_that_sets_what_nothing_reads(self, x):
        if x > 0:
            _ = x + 1

    def a_loop_that_breaks(self, x):
        for k in range(LIMIT):
            if k > x:
                break
            self.one.add(k)

    def a_loop_of_unknown_length(self, x):
        for k in range(1, x):
            self.one.add(k)
        while x > 0:
            x -= 2
        self.out = x

    def rows(self, x):
        state = abs(x) % 2
        row = self.table[self.first[state] : self.first[state + 1]]
        self.out = (
            max(row) + 10 * len(row) + 100 * row[1] + 1000 * (self.first[2] - self.first[state])
        )
        for value in row:
            self.one.add(value)

    def an_error(self, x):
        if x > 0:
            raise KeyError(f"at {x}")


@dataclass
class Beyond(Program):
    def a_return_from_a_loop(self, x):
        for k in range(x):
            return k
        return None

    def a_call_that_may_be_skipped(self, x):
        self.out = x > 0 and self.one.add(1)

    def a_call_in_a_loops_test(self, x):
        while self.one.add(1) < x:
            self.out += 1


def methods(cls):
    return [name for name, value in vars(cls).items() if callable(value) and name[0] != "_"]


def program(first=(0, 3, 6), cls=Program):
    tally = Tally()
    return cls(list(first), [2, 5, 1, -1, 0, 4], tally, tally)


def outcome(run):
    try:
        return run()
    except KeyError as error:
        return error.args


@pytest.mark.parametrize("first", [(0, 3, 6), (0, 2, 6)])
@pytest.mark.parametrize("name", methods(Program))
def test_a_flat_method_leaves_the_same_state(name, first):
    for x in range(-2, 6):
        plain = program(first)
        quick = deepcopy(plain)
        expected = outcome(lambda: getattr(plain, name)(x))  # noqa: B023
        assert outcome(lambda: flat.run(getattr(quick, name), x)) == expected  # noqa: B023
        assert quick == plain


@pytest.mark.parametrize("name", methods(Beyond))
def test_what_cannot_be_inlined_is_refused(name):
    with pytest.raises(NotImplementedError, match="cannot inline"):
        flat.run(getattr(program(cls=Beyond), name), 1)


def flattened(name, whole):
    tree, _ = flat.flatten(getattr(Program, name), Parts(whole).layout, {max: lists.largest})
    return [ast.unparse(statement) for statement in tree.body[0].body[:-1]]


def test_what_is_known_beforehand_is_not_left_to_the_run():
    assert flattened("flags", program()) == [
        "out = x + 0 + 100 * x + True",
        "if x > 0:\n    out += 1",
    ]
    assert flattened("a_callee_sets_its_parameter", program())[1] == "if x_1 > 3:\n    x_1 = 3"
    assert flattened("an_object_is_shared", program())[-2:] == ["total += 1", "log.append(1)"]


def test_a_name_that_is_set_once_costs_no_copy():
    assert flattened("a_second_name", program()) == ["y = x + 1", "out = y + x"]
    assert "best = table[start]" in flattened("rows", program())


def test_functions_are_named_after_their_source():
    names = [
        flat.define(ast.parse(f"def flat(): return {k}"), {}, "<test>").__qualname__
        for k in (1, 1, 2)
    ]
    assert names[0] == names[1] != names[2]


def test_loops_over_rows_of_one_length_are_written_out():
    def loops(first):
        return len(within([ast.parse("\n".join(flattened("rows", program(first))))], ast.For))

    assert [loops((0, n, 2 * n)) for n in (3, 11, 12)] == [1, 1, 2]  # max takes n - 1 turns
    assert loops((0, 2, 6)) == 2


def test_only_offsets_are_taken_for_evenly_spaced():
    @dataclass
    class Columns:
        first_pair: Sequence[int]
        next_state: Sequence[int]
        first_reward: list[float]

    assert Parts(Columns([0, 2, 4], [0, 1, 2], [0.0, 3.0])).layout.gaps == (("first_pair", 2),)


def test_a_class_that_inherits_a_foreign_method_is_not_plain(monkeypatch):
    whole = program(cls=Beyond)
    assert is_plain(whole, ["tests"])
    monkeypatch.setattr(Program, "flags", deepcopy)
    assert not is_plain(whole, ["tests"])


def test_layouts_tell_apart_only_what_changes_the_code():
    other = program()
    other.table, other.out = [0], 5
    assert Parts(other).layout == Parts(program()).layout != Parts(program((0, 2, 4))).layout
    assert Parts(program()).layout.settable == ("total", "out")


@given(st.lists(st.integers(0, 9) | st.sampled_from(["first", "last", "clear"]), max_size=30))
def test_a_span_grows_and_shrinks_like_a_list(moves):
    span, expected = lists.Span([None] * 30), []
    for move in moves:
        if isinstance(move, int):
            span.append(move)
            expected.append(move)
        elif move == "clear":
            span.clear()
            expected.clear()
        elif expected:
            position = [0] if move == "first" else []
            assert span.pop(*position) == expected.pop(*position)
        assert span.items[span.start : span.start + span.size] == expected


def test_a_compiled_span_carries_its_bounds_back():
    assert Parts(lists.Span([0])).layout.settable == ("start", "size")


def test_a_span_reuses_its_room_once_empty_and_never_writes_past_it():
    span = lists.Span([None] * 2)
    for _ in range(2):
        span.append(1), span.append(2), span.pop(0)
        with pytest.raises(MemoryError):
            span.append(3)
        span.pop(0)


@given(st.lists(st.integers(0, 20), min_size=1, max_size=60), st.data())
def test_the_stand_ins_agree_with_the_built_in_functions(items, data):
    assert lists.largest(items) == max(items)
    assert str(lists.largest([0.0, -0.0])) == str(max([0.0, -0.0]))
    items.sort()
    low, high = sorted(data.draw(st.integers(0, len(items))) for _ in range(2))
    for bounds in ((low, high), (0, len(items))):
        for value in range(-1, 22):
            assert lists.bisect_right(items, value, *bounds) == bisect_right(items, value, *bounds)


@pytest.mark.skipif(not fast.available(), reason="needs the fast extra")
def test_a_compiled_list_that_outgrows_its_room_raises():
    from refimpl.fast import compiled

    plain, quick = program(), program()
    plain.a_loop_of_unknown_length(4)
    compiled.run(quick.a_loop_of_unknown_length, 4, room=3)
    assert quick == plain
    with pytest.raises(MemoryError):
        compiled.run(quick.a_loop_of_unknown_length, 5, room=3)
