"""Do the tests notice when refimpl's own code is changed?

python -m tests.studies.mutation [AREA ...] [--sample N] [--only WORD] [--journal FILE]

It works on a copy of the checkout, and needs fork. The exit status is 1 if a survivor is not
explained in survivors/AREA.toml, or if an explanation has gone stale. The kinds of survivor:

  equivalent  no caller can tell it from the original; only these are ever left out of a share
  speed       the same results, in more or less time or memory
  interface   only a caller that refimpl does not have, or the type checker, could tell
  tie         it differs only if a computed float equals a threshold to the last bit
  slack       a margin or a heuristic's constant moves, and the result stays within its bound
"""

import argparse
import os
import random
import shutil
import sys
import tempfile
import tomllib
from collections import Counter
from contextlib import chdir
from pathlib import Path

import hypothesis
import pytest
from scipy.stats import binomtest

from tests.studies.mutation.areas import AREAS
from tests.studies.mutation.hunt import Hunt
from tests.studies.mutation.journal import Journal
from tests.studies.mutation.mutants import mutants_of

HERE = Path(__file__).parent
RECHECK = 1  # CPU seconds of tests for a mutant that is expected to survive


def explanations(area):
    """Mutant name -> why it may survive."""
    listed = tomllib.loads((HERE / "survivors" / f"{area}.toml").read_text(encoding="utf-8"))
    return {name: group["kind"] for group in listed.get("group", []) for name in group["mutants"]}


class Study:
    """A pytest plugin that takes the place of its loop over the tests."""

    def __init__(self, area, options):
        self.area, self.options, self.explained = area, options, explanations(area)
        self.journal = Journal(options.journal or Path("journal"))

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(self):
        """Any failing example will do, so tests are made not to shrink. The oracle still does."""
        phases = [hypothesis.Phase.explicit, hypothesis.Phase.generate]
        hypothesis.settings.register_profile("unshrunk", hypothesis.settings(), phases=phases)
        hypothesis.settings.load_profile("unshrunk")
        report = yield
        hypothesis.settings.load_profile("seeded")
        return report

    def pytest_runtestloop(self, session):
        if session.testsfailed:
            raise session.Failed("the tests cannot be collected")
        # Hypothesis reads every loaded module on its first use, which no fork should repeat.
        hypothesis.given(hypothesis.strategies.integers())(lambda _: None)()
        files, options = AREAS[self.area].files(), self.options
        everyone = [mutant for path in files for mutant in mutants_of(path)]
        drawn = sorted(everyone, key=lambda m: random.Random(f"{options.seed} {m.name}").random())
        names = {mutant.name for mutant in drawn[: options.sample] if options.only in mutant.name}
        if not names:
            pytest.exit(f"no mutant of {self.area} was selected")
        hunt = Hunt(session, files, AREAS[self.area].longest, self.journal)
        print(f"{self.area}: {len(hunt.seconds)} of {len(session.items)} tests take part")
        fates = {m.name: self.fate(hunt, m) for m in everyone if m.name in names}
        stale = self.explained.keys() - {mutant.name for mutant in everyone}
        stale |= {name for name in self.explained if fates.get(name) == "killed"}
        for name in sorted(stale):
            print(f"explained, but killed or gone: {name}")
        counts = Counter(fates.values())
        summarise(self.area, counts, len(everyone))
        session.testsfailed = counts["survived"] + len(stale)
        return True

    def fate(self, hunt, mutant):
        fate, test = self.journal.get(mutant.name, [mutant.path]) or (None, None)
        hunt.credit(mutant, fate, test)
        excuse = self.explained.get(mutant.name)
        if fate is None or (fate == "survived" and not excuse):
            found = hunt.fate(mutant, RECHECK if excuse else self.options.budget)
            fate, _ = self.journal.add(mutant.name, [mutant.path], found)
        if fate == "survived" and excuse:
            return excuse
        if fate == "survived":
            print(f"{mutant.old.lineno:4} {mutant.name}", flush=True)
        return fate


def summarise(area, counts, population):
    tried, caught = counts.total(), counts["killed"] + counts["timeout"]
    print(f"{area}: {tried} of {population} mutants:", *(f"{n} {k};" for k, n in counts.items()))
    for label, total in (("all", tried), ("all but the equivalent", tried - counts["equivalent"])):
        low, high = binomtest(caught, total).proportion_ci()
        interval = f" (95% interval {low:.1%} to {high:.1%})" if tried < population else ""
        print(f"  killed or timed out, of {label}: {caught / total:.1%}{interval}")


def run(area, options):
    tests = AREAS[area].tests.split()
    off = ["-pno:cacheprovider", "-pno:warnings", "-pno:faulthandler"]  # a mutant may well crash
    return pytest.main(
        ["-qq", "-s", "--assert=plain", *off, *tests], plugins=[Study(area, options)]
    )


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("areas", nargs="*", default=list(AREAS), help=", ".join(AREAS))
    parser.add_argument("--sample", type=int, help="so many mutants an area, drawn at random")
    parser.add_argument("--seed", type=int, default=0, help="of that draw")
    parser.add_argument("--only", default="", help="mutants whose name holds this")
    parser.add_argument("--journal", type=lambda name: Path(name).resolve(), help="resume from it")
    parser.add_argument("--budget", type=float, default=6, help="CPU seconds of tests a mutant")
    options = parser.parse_args()
    if unknown := set(options.areas) - AREAS.keys():
        parser.error(f"no area is named {min(unknown)}")
    os.environ.update(REFIMPL_FAST="0", PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
    status = 0
    with tempfile.TemporaryDirectory() as copy, chdir(copy):
        for part in ("refimpl", "tests", "docs"):
            shutil.copytree(HERE.parents[2] / part, part)
        shutil.copy(HERE.parents[2] / "pyproject.toml", copy)
        sys.path[:] = [copy, *(entry for entry in sys.path if Path(entry) != HERE.parents[2])]
        for area in options.areas:
            for name in [name for name in sys.modules if name.startswith(("refimpl", "tests"))]:
                del sys.modules[name]
            status |= run(area, options)
    return status


if __name__ == "__main__":
    sys.exit(main())
