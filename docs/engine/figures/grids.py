"""Drawing on a grid world."""

import numpy as np
from matplotlib.patches import Rectangle

from docs.engine.figures.plates import BLUE, GREEN, INK, ORANGE, panel

FILLS = {"X": ORANGE, "C": ORANGE, "T": BLUE, "G": BLUE, "S": GREEN}


def board(mdp, title):
    rows, columns = mdp.grid.shape
    limits = {"xlim": (-0.55, columns - 0.45), "ylim": (rows - 0.45, -0.55)}
    axes = panel(min(3.1, 0.35 + 3.5 * rows / columns), title=title, aspect="equal", **limits)
    axes.set_axis_off()
    for state, cell in enumerate(mdp.grid.cells):
        corner = np.subtract(centre(mdp, state), 0.5)
        fill = (FILLS[cell], 0.35) if cell in FILLS else "none"
        axes.add_patch(Rectangle(corner, 1, 1, facecolor=fill, edgecolor=(INK, 0.3), linewidth=0.6))
    return axes


def centre(mdp, state):
    return divmod(state, mdp.grid.shape[1])[::-1]


def write(axes, mdp, texts, below=0.0, size=8.5):
    for state, text in enumerate(texts):
        x, y = centre(mdp, state)
        axes.text(x, y + below, text, ha="center", va="center", size=size)


def arrows(mdp, chosen):
    """For each state, the arrows of the actions that an [S, A] mask holds."""
    return ["".join(mdp.grid.arrows[action] for action in np.flatnonzero(row)) for row in chosen]


def follow(axes, mdp, policy, **style):
    """Draw a policy's path from the start of a deterministic model to its end."""
    table, states, ended = mdp.to_table(), [int(mdp.start.argmax())], False
    while not ended:
        ((_, state, _, ended),) = table[states[-1]][policy[states[-1]]]
        if state in states:
            raise ValueError(f"the policy goes round in a circle: {[*states, state]}")
        states.append(state)
    axes.plot(*zip(*(centre(mdp, state) for state in states), strict=True), **style)
