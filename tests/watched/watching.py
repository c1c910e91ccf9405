"""Checks an edited copy of a program."""

from pathlib import Path

from refimpl.oracle.watched import check_watched
from refimpl.runner.source import read_source

PROGRAMS = Path(__file__).parent / "programs"
CORRIDOR = """
import random

def step(s, a):
    s2 = max(s + 2 * a - 1, 0)
    reward = float(s2 == 4)
    return s2, reward, s2 == 4

def train(alpha=0.3, gamma=0.9, epsilon=0.3):
    Q = [[0.0, 0.0] for _ in range(5)]
    for _ in range(30):
        s, done = 0, False
        while not done:
            a = random.randrange(2) if random.random() < epsilon else int(Q[s][1] >= Q[s][0])
            s2, r, done = step(s, a)
            Q[s][a] += alpha * (r + gamma * max(Q[s2]) - Q[s][a])
            s = s2

train()
"""


def watched(name, *edits, algorithm=None, **options):
    source = read_source(PROGRAMS / f"{name}.py")
    text = source.cells[None]
    for old, new in edits:
        assert old in text
        text = text.replace(old, new)
    return check_watched(source.edited(text), algorithm, **options)


def corridor(folder, edits, name="corridor"):
    text = CORRIDOR
    for old, new in edits:
        assert old in text
        text = text.replace(old, new)
    (path := folder / f"{name}.py").write_text(text)
    return check_watched(read_source(path), thorough=False)


def said(report):
    return " ".join(str(report).split())
