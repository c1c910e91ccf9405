"""Figures as inline SVG, in panels that stack on a phone and in ink that follows the theme."""

import io
import re
from dataclasses import dataclass
from html import escape

from matplotlib import cycler, rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullLocator

INK = "#010203"  # becomes the colour of the page's text
# Mid tones, which show on white and on slate alike.
COLOURS = "#2f86d6", "#e5671a", "#12a37f", "#c765b5", "#b8960c"
BLUE, ORANGE, GREEN = COLOURS[:3]
STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "",
    "font.size": 8.5,
    "axes.titlesize": 9,
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.use_mathtext": False,
    "legend.frameon": False,
    "legend.fontsize": 8,
    "legend.handlelength": 1.4,
    "lines.linewidth": 1.4,
    **dict.fromkeys(
        ["text.color", "axes.edgecolor", "axes.labelcolor", "xtick.color", "ytick.color"], INK
    ),
}


@dataclass(frozen=True)
class Plate:
    html: str
    caption: str


def panel(height=2.7, width=3.6, **settings):
    """Axes of about a phone's width. The settings are those of `Axes.set`."""
    axes = Figure(figsize=(width, height), layout="constrained").subplots()
    axes.set(**settings)
    for axis in (axes.xaxis, axes.yaxis):
        if axis.get_scale() == "log":
            axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,g}"))
            axis.set_minor_locator(NullLocator())
    return axes


def plate(panels, caption):
    """`panels` must be lazy, so that it draws under the site's style."""
    with rc_context(STYLE):
        drawn = "".join(map(_svg, panels))
    caption = " ".join(caption.split())
    label = escape(caption.partition(". ")[0])
    html = f'<div class="plate" role="img" aria-label="{label}" data-search-exclude>{drawn}</div>'
    return Plate(html, caption)


def _svg(axes):
    text = io.StringIO()
    axes.figure.savefig(text, format="svg", transparent=True)
    svg = text.getvalue()
    svg = svg[svg.index("<svg") :].replace(INK, "currentColor")
    # Inline, a style sheet would reach the whole page, and the ids of groups would repeat.
    svg = re.sub(r"<(metadata|style).*?</\1>|(?<=<g) id=\"[^\"]*\"", "", svg, flags=re.DOTALL)
    return " ".join(svg.split())
