"""What every plot shares: its size, colours and fonts, and its conversion to SVG."""

import io
import re
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, wraps
from typing import Any, ParamSpec

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray
from rich.cells import cell_len, set_cell_size

# Okabe and Ito's colours, which stay apart under every common kind of colour blindness.
BLUE, ORANGE, GREEN, SKY = "#0072b2", "#d55e00", "#009e73", "#56b4e9"
INK, GREY, RULE = "#1f2933", "#66727f", "#d9dee3"

# In inches. At this width a plot's text is legible on a phone, and two plots fit side by side on paper.
WIDTH, _ROW = 4.4, 0.21
MOST_MARKS = 1200

_LETTER = 0.074
_LONGEST_LABEL = 25
_JAPANESE_FONTS = ("Noto Sans CJK JP", "Noto Sans JP", "Hiragino Sans", "Yu Gothic", "Meiryo", "IPAexGothic")
# Matplotlib's settings and Python's warning filters are shared by all threads.
_LOCK = threading.RLock()
_Arguments = ParamSpec("_Arguments")


class _ShownFigure(Figure):
    def _repr_svg_(self) -> str:
        """A plain figure shows in a notebook only once pyplot has been used."""
        return svg(self)


def styled(plot: Callable[_Arguments, Figure]) -> Callable[_Arguments, Figure]:
    """Build a plot in our style, whatever the user's Matplotlib settings."""

    @wraps(plot)
    def build(*arguments: _Arguments.args, **options: _Arguments.kwargs) -> Figure:
        with _style():
            return plot(*arguments, **options)

    return build


def svg(figure: Figure) -> str:
    """The figure as an element for a page, with its text left as text."""
    text = io.StringIO()
    with _style(), warnings.catch_warnings():
        # The browser draws the letters, so it doesn't matter which ones Matplotlib's fonts lack.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(text, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    drawing = text.getvalue()
    # Ids would repeat among a page's plots.
    drawing = drawing[drawing.index("<svg") :].replace('<g id="note"', '<g class="note"')
    return re.sub(r'<g id="[^"]*"', "<g", drawing)


def blank(height: float) -> Figure:
    return _ShownFigure((WIDTH, height))


def panel(
    figure: Figure, left: float = 0.6, right: float = 0.15, top: float = 0.3, bottom: float = 0.5
) -> Axes:
    """Axes at these distances in inches from the edges. Automatic layout would draw everything twice."""
    width, height = figure.get_size_inches()
    box = left / width, bottom / height, 1 - (left + right) / width, 1 - (top + bottom) / height
    axes = figure.add_axes(box)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10], min_n_ticks=3))
    return axes


def chart(across: str, up: str, height: float = 3.2) -> tuple[Figure, Axes]:
    """A figure with one pair of labelled axes."""
    figure = blank(height)
    axes = panel(figure)
    label(axes, across, up)
    return figure, axes


def label(axes: Axes, across: str = "", up: str = "") -> None:
    """Name the axes, at fixed places: Matplotlib would measure every tick to find them."""
    width, height = _inches(axes)
    axes.set(xlabel=across, ylabel=up)
    axes.xaxis.set_label_coords(0.5, -0.27 / height)
    axes.yaxis.set_label_coords(-0.42 / width, 0.5)
    axes.set_title("", y=1)


def row_chart(names: Sequence[str], across: str) -> tuple[Figure, Axes, NDArray[np.intp]]:
    """A figure with a named row for each name, from the top down, and the rows' heights."""
    labels, rows = [short(name) for name in names], np.arange(len(names))
    figure = blank(0.9 + _ROW * max(len(names), 2))
    axes = panel(figure, left=0.25 + _LETTER * max([4, *map(cell_len, labels)]), right=0.25)
    label(axes, across)
    axes.set(yticks=[], ylim=(max(len(names), 1) - 0.4, -0.6))
    axes.spines["left"].set_visible(False)
    axes.grid(axis="x")
    for row, text in enumerate(labels):
        axes.text(-0.025, row, text, transform=axes.get_yaxis_transform(), ha="right", va="center", color=INK)
    return figure, axes, rows


def dots(axes: Axes, x: Any, y: Any, colour: str = BLUE, marker: str = "o", **style: Any) -> None:
    """Marks that get smaller and fainter in a crowd. Of very many, a fixed random sample is drawn."""
    kept = sample(len(x))
    crowd = {"markersize": 5.5} if len(x) <= 60 else {"markersize": 3.5, "alpha": 0.55}
    style = {"markeredgewidth": 0, **crowd, **style}
    axes.plot(np.asarray(x)[kept], np.asarray(y)[kept], marker, color=colour, **style)


def rings(axes: Axes, x: Any, y: Any, name: str, **style: Any) -> None:
    """The marks for whatever a result is set beside, such as the raw mean."""
    dots(axes, x, y, GREY, label=name, markerfacecolor="white", **{"markeredgewidth": 1.1, **style})


def segments(axes: Axes, x: Sequence[Any], y: Sequence[Any], colour: str = SKY, **style: Any) -> None:
    """Lines from (x[0], y[0]) to (x[1], y[1]), as one artist."""
    gap = np.full(len(x[0]), np.nan)
    axes.plot(np.column_stack([*x, gap]).ravel(), np.column_stack([*y, gap]).ravel(), color=colour, **style)


def key(axes: Axes) -> None:
    """A legend in one line along the top of the figure."""
    handles, names = axes.get_legend_handles_labels()
    axes.figure.legend(handles, names, loc="upper right", ncols=max(len(names), 1))


def note(axes: Axes, x: float, y: float, text: str, **style: Any) -> None:
    """Quiet text, placed in shares of the axes."""
    axes.text(x, y, text, gid="note", **{"transform": axes.transAxes, "color": GREY, "size": 8.5, **style})


def name_marks(axes: Axes, marks: Sequence[tuple[str, float, float]]) -> None:
    """Write each name by its mark, unless it would lie over an earlier name."""
    (left, right), (low, high) = axes.get_xlim(), axes.get_ylim()
    width, height = _inches(axes)
    taken: list[tuple[float, float, float]] = []
    for name, x, y in marks:
        text = short(name, 16)
        half = _LETTER * cell_len(text) / 2
        across = float(np.clip((x - left) / (right - left) * width, half, width - half))
        for lift in (0.12, -0.13):
            up = (y - low) / (high - low) * height + lift
            if all(abs(across - a) > half + other or abs(up - b) > 0.14 for a, b, other in taken):
                note(axes, across / width, up / height, text, ha="center", va="center", color=INK, size=8)
                taken.append((across, up, half))
                break


def whole_numbers(axis: Axis) -> None:
    axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], integer=True))


def sample(count: int, most: int = MOST_MARKS) -> NDArray[np.intp]:
    return np.sort(np.random.default_rng(0).permutation(count)[:most])


def short(name: str, most: int = _LONGEST_LABEL) -> str:
    """A name on one line, with its middle left out if it is long: names often differ only at the end."""
    name = "".join(letter if letter.isprintable() or letter == "\u3000" else " " for letter in name)
    if cell_len(name) <= most:
        return name
    tail = most // 3
    return f"{set_cell_size(name, most - tail - 1).rstrip()}…{set_cell_size(name[::-1], tail).rstrip()[::-1]}"


def _inches(axes: Axes) -> tuple[float, float]:
    return axes.bbox.width / axes.figure.dpi, axes.bbox.height / axes.figure.dpi


@contextmanager
def _style() -> Iterator[None]:
    with _LOCK, matplotlib.rc_context():
        # The settings were checked when they were gathered, and checking them again takes longer than a plot.
        dict.update(matplotlib.rcParams, _settings())
        yield


@cache
def _settings() -> dict[Any, Any]:
    installed = {font.name for font in fontManager.ttflist}
    ours = {
        "font.family": [
            "DejaVu Sans",
            *[name for name in _JAPANESE_FONTS if name in installed][:1],
            "sans-serif",
        ],
        "font.size": 9,
        "text.color": INK,
        "text.parse_math": False,
        "svg.fonttype": "none",
        "svg.hashsalt": "panelwise",
        "axes.axisbelow": True,
        "axes.edgecolor": GREY,
        "axes.formatter.useoffset": False,
        "axes.labelcolor": INK,
        "axes.linewidth": 0.6,
        "axes.spines.right": False,
        "axes.spines.top": False,
        "grid.color": RULE,
        "grid.linewidth": 0.5,
        "legend.borderaxespad": 0.1,
        "legend.columnspacing": 1.0,
        "legend.fontsize": 8.5,
        "legend.frameon": False,
        "legend.handlelength": 1.4,
        "legend.handletextpad": 0.4,
        "lines.linewidth": 1.5,
        **{f"{axis}tick.color": GREY for axis in "xy"},
        **{f"{axis}tick.major.size": 0 for axis in "xy"},
    }
    defaults = {
        str(name): value for name, value in dict.items(matplotlib.rcParamsDefault) if "backend" not in name
    }
    return defaults | {str(name): value for name, value in matplotlib.RcParams(ours).items()}
