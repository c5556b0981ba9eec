"""Where analyses draw: one look, and one colour per method throughout."""

import importlib
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
from rich.cells import cell_len

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Okabe and Ito's colours, then Tol's: told apart with any colour vision.
COLOURS = (
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#CC79A7",
    "#E69F00",
    "#56B4E9",
    "#000000",
    "#882255",
    "#999933",
    "#332288",
)
_FONTS = ("DejaVu Sans", "Noto Sans CJK JP", "Arial Unicode MS", "Microsoft YaHei", "Noto Sans")
_STYLE = {
    "text.parse_math": False,  # names are text, whatever they hold
    "svg.fonttype": "none",
    "svg.hashsalt": "markerlab",
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}


def load_matplotlib() -> None:
    """It is slow to import, and an unchanged rerun draws nothing; but processes that draw can share it."""
    for part in ("figure", "style", "backends.backend_agg", "backends.backend_svg"):
        importlib.import_module(f"matplotlib.{part}")


def wrapped(label: str, width: int = 28) -> str:
    """`width` is in Latin letters; a Chinese character takes the room of two."""
    return textwrap.fill(label, max(width * len(label) // max(cell_len(label), len(label), 1), 1))


class Canvas:
    """`drawn` lists the figures' paths without a suffix; each is saved as SVG and as PNG."""

    def __init__(self, folder: Path, methods: Sequence[str]) -> None:
        self._folder, self._methods = folder, list(methods)
        self.drawn: list[Path] = []

    def colour(self, method: str) -> str:
        return COLOURS[self._methods.index(method) % len(COLOURS)]

    @contextmanager
    def figure(
        self, name: str, size: tuple[float, float], panels: int = 1, columns: int = 3, **shared: Any
    ) -> Iterator[list["Axes"]]:
        """Yield `panels` axes, each of `size` inches, and then save them."""
        import matplotlib.style
        from matplotlib.figure import Figure
        from matplotlib.font_manager import fontManager
        from matplotlib.layout_engine import ConstrainedLayoutEngine

        fonts = [*(font for font in _FONTS if font in fontManager.get_font_names()), "sans-serif"]
        with (
            matplotlib.style.context(["default", _STYLE | {"font.family": fonts}]),
            warnings.catch_warnings(),
        ):
            warnings.filterwarnings("ignore", "Glyph .* missing")  # the page's SVG uses the browser's fonts
            columns = min(columns, panels)
            rows = -(-panels // columns)
            layout = ConstrainedLayoutEngine()
            figure = Figure(figsize=(size[0] * columns, size[1] * rows), dpi=150, layout=layout)
            grid = list(figure.subplots(rows, columns, squeeze=False, **shared).flat)
            for spare in grid[panels:]:
                spare.remove()
            yield grid[:panels]
            self._folder.mkdir(parents=True, exist_ok=True)
            layout.execute(figure)
            figure.set_layout_engine(None)  # or each saving would rehearse the whole drawing first
            figure.savefig(self._folder / f"{name}.png", pil_kwargs={"compress_level": 1})
            figure.savefig(self._folder / f"{name}.svg", metadata={"Date": None, "Creator": None})
        self.drawn.append(self._folder / name)

    def curves(self, axes: "Axes", table: pd.DataFrame, x: str, y: str) -> None:
        """A line per method, in a band from `lower` to `upper`."""
        alpha = min(0.1, 0.35 / table["method"].nunique())  # many bands must not hide the lines
        for method, curve in table.groupby("method", sort=False):
            colour = self.colour(str(method))
            axes.fill_between(
                curve[x], curve["lower"], curve["upper"], color=colour, alpha=alpha, linewidth=0
            )
            axes.plot(curve[x], curve[y], color=colour)

    def legend(self, axes: "Axes", methods: Sequence[str]) -> None:
        """A key to the methods' colours: below the figure if it fits on a line, else beside it."""
        from matplotlib.lines import Line2D

        lines = [Line2D([], [], color=self.colour(method), linewidth=2.5) for method in methods]
        figure = axes.get_figure(root=True)
        assert figure
        labels = [wrapped(method) for method in methods]
        widest = max(cell_len(line) for label in labels for line in label.splitlines())
        width = 0.7 + 0.08 * widest
        if width * len(labels) <= figure.get_figwidth():
            figure.set_figheight(figure.get_figheight() + 0.25)
            figure.legend(lines, labels, loc="outside lower center", ncols=len(labels))
        else:
            height = 0.3 + sum(0.2 + 0.14 * label.count("\n") for label in labels)
            figure.set_size_inches(figure.get_figwidth() + width, max(figure.get_figheight(), height))
            figure.legend(lines, labels, loc="outside right center")
