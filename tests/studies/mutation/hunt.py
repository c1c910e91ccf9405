"""Which tests reach which statements, and what they make of each mutant."""

import builtins
import gc
import importlib
import sys
import time
from collections import Counter, defaultdict
from contextlib import suppress

import pytest

from tests.studies.mutation.forks import Loaded, Reloaded, allow, in_fork, passes
from tests.studies.mutation.mutants import instrumented

IMPORTING = 5  # CPU seconds allowed for loading a test file


class Hunt:
    def __init__(self, session, files, longest, journal):
        """Run each test alone and unmutated. Those over `longest` CPU seconds take no part."""
        for path in files:
            importlib.import_module(".".join(path.with_suffix("").parts))
        self.loaded, self.reloaded = Loaded(session), Reloaded(session)
        self.seconds, self.reaching, self.kills = {}, defaultdict(set), Counter()
        self.noting = [instrumented(path) for path in files]
        gc.freeze()  # else each fork's first collection copies the whole heap
        for test, item in self.loaded.items.items():
            key = f"{test} within {longest} s", [*files, item.path]
            if (found := journal.get(*key)) is None:
                found = journal.add(*key, self.survey(test, longest))
            if found:
                self.enlist(test, *found)
        messages, _ = in_fork(self.reload)
        if not messages:
            pytest.exit("imported anew and run in turn, the tests fail with no mutant")
        [self.run_at_import] = messages

    def note_statements(self, tests):
        reached = set()
        builtins.REACHED = reached.add
        for module in self.noting:
            module.put_in(tests)
        return reached

    def survey(self, test, longest):
        def work():
            reached, before = self.note_statements(self.loaded), set(sys.modules)
            start = time.process_time()
            allow(longest)
            if passes(self.loaded.item(test)):
                yield time.process_time() - start, [*reached], [*sys.modules.keys() - before]

        messages, too_long = in_fork(work)
        if not (messages or too_long):
            pytest.exit(f"{test} fails with no mutant")
        return messages[0] if messages else ()

    def enlist(self, test, seconds, reached, imported):
        self.seconds[test] = seconds
        for place in reached:
            self.reaching[place].add(test)
        for module in sorted(imported):  # so that no later fork pays for them
            with suppress(ImportError):
                importlib.import_module(module)

    def reload(self):
        """The statements that importing runs. Yields nothing if reloading alone fails a test."""
        reached = self.note_statements(self.reloaded)
        items = [self.reloaded.item(test) for test in self.seconds]
        at_import = set(reached)
        if all(map(passes, items)):
            yield at_import

    def chosen(self, mutant, tests, budget):
        """Likely killers and quick tests first, and one case of each test before its others."""
        cases, price = Counter(), {}
        for test in sorted(tests, key=lambda test: (self.seconds[test], test)):
            function = test.partition("[")[0]
            cases[function] += 1
            record = 30 * self.kills[mutant.scope, test] + self.kills[mutant.path, test]
            price[test] = (self.seconds[test] + 0.01) * cases[function] / (1 + record)
        for test in sorted(price, key=price.get):
            if self.seconds[test] <= budget:
                budget -= self.seconds[test]
                yield test

    def fate(self, mutant, budget):
        """Killed, timeout or survived, and the test that decided it."""
        place = f"{mutant.path}:{mutant.line}"
        tests = self.reaching[place]
        found = self.attempt(mutant, self.loaded, tests, budget) if tests else ("survived", None)
        if found is None or (found[0] == "survived" and place in self.run_at_import):
            found = self.attempt(mutant, self.reloaded, self.seconds, budget)
        self.credit(mutant, *found)
        return found

    def credit(self, mutant, fate, test):
        if fate == "killed":
            self.kills.update([(mutant.scope, test), (mutant.path, test)])

    def attempt(self, mutant, route, tests, budget):
        """None if the change cannot be made by this route."""
        order = list(self.chosen(mutant, tests, budget))

        def work():
            mutant.module().put_in(route)
            for test in order:
                yield test
                allow(IMPORTING)
                item = route.item(test)
                allow(0.5 + 4 * self.seconds[test])
                if item and not passes(item):
                    return
            yield None

        started, too_long = in_fork(work)
        if not started:
            return None
        return "timeout" if too_long else "killed" if started[-1] else "survived", started[-1]
