"""The page that a figure is drawn on: its style, its panels and its scales.

Panels are placed by arithmetic and text avoids mathtext, because matplotlib's layout engines and
formula parser would take most of a report's time.
"""

import io
import math
import textwrap
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib import ticker
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure

# Okabe and Ito's colours, which stay distinct under the common colour-vision deficiencies.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
MARKERS = "os^Dv<>PX"
DASHES: Any = ("-", ":", "--")
WIDTH = 7.0  # inches: the text width of a two-column journal

_STYLE: Any = {
    "font.family": "DejaVu Sans",
    "font.size": 7.5,
    "axes.titlesize": 7.5,
    "axes.titlepad": 3,
    "axes.titley": 1.0,
    "axes.linewidth": 0.6,
    "xtick.labelsize": 7,
    "ytick.labelsize": 7,
    "xtick.major.size": 2.5,
    "ytick.major.size": 2.5,
    "xtick.major.pad": 2,
    "ytick.major.pad": 2,
    "lines.linewidth": 1.1,
    "lines.markersize": 3,
    "legend.frameon": False,
    "legend.fontsize": 7,
    "text.usetex": False,
    "text.parse_math": True,
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "savefig.bbox": "standard",
    "pdf.fonttype": 42,  # journals refuse the default, Type 3
}
_SUPERSCRIPT = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_LEGEND_ROW, _CHARACTER = 0.15, 0.058  # inches


def styled(draw: Any) -> Any:
    """Decorate a function that draws, leaving the user's own matplotlib settings as they were."""
    return mpl.rc_context(_STYLE)(draw)


@dataclass(frozen=True, eq=False)
class Plate:
    """A figure with its caption, and the name of its files. A notebook displays it."""

    name: str
    caption: str
    figure: Figure

    def render(self, kind: str) -> bytes:
        """The figure as a file of this kind, such as "pdf" or "png"."""
        file = io.BytesIO()
        # Without a date, the same results give the same bytes.
        options: Any = {"metadata": {"CreationDate": None}} if kind == "pdf" else {}
        with mpl.rc_context(_STYLE), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing from font")
            self.figure.savefig(file, format=kind, dpi=300, **options)
        return file.getvalue()

    def _repr_png_(self) -> tuple[bytes, dict]:
        return self.render("png"), {"width": int(110 * self.figure.get_figwidth())}


class Canvas:
    """A figure with `count` equal panels in rows, sized in inches, and room for a legend below."""

    def __init__(
        self,
        count: int,
        columns: int,
        *,
        gap: tuple[float, float] = (0.65, 0.65),
        left: float = 0.6,
        right: float = 0.15,
        top: float = 0.33,
        widest: float = 3.4,
        aspect: float = 0.78,
        legend: Sequence[str] = (),
    ) -> None:
        self.columns = columns = math.ceil(count / math.ceil(count / columns))
        rows = math.ceil(count / columns)
        spare = left + right + (columns - 1) * gap[0]
        self.width = width = min((WIDTH - spare) / columns, widest)
        height = width * aspect
        entry = 0.5 + _CHARACTER * max(map(len, legend), default=0)
        total = max(spare + columns * width, min(entry, WIDTH))
        self.legend_columns = max(1, min(int(total / entry), len(legend)))
        bottom = 0.45 + _LEGEND_ROW * (math.ceil(len(legend) / self.legend_columns) + bool(legend))
        self.size = total, top + rows * height + (rows - 1) * gap[1] + bottom
        self.figure = Figure(self.size, facecolor="white")
        self.boxes = [
            (
                left + column * (width + gap[0]),
                bottom + (rows - 1 - row) * (height + gap[1]),
                width,
                height,
            )
            for row, column in (divmod(index, columns) for index in range(count))
        ]
        self.panels = [self.add(*box) for box in self.boxes]

    def add(self, x: float, y: float, width: float, height: float) -> Axes:
        across, down = self.size
        return self.figure.add_axes((x / across, y / down, width / across, height / down))

    def label(self, index: int, x: str, y: str, title: str = "", outer: bool = False) -> None:
        """Name a panel's axes. With `outer`, only panels on the figure's edge show them."""
        panel = self.panels[index]
        title = title.replace(" = ", "\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}")
        panel.set_title(plain(textwrap.fill(title, int((self.width + 0.15) / _CHARACTER))))
        if outer and index + self.columns < len(self.panels):
            panel.tick_params(labelbottom=False)
            panel.xaxis.set_label_coords(0, 0)  # spares matplotlib the search for a place
        else:
            panel.set_xlabel(plain(x), labelpad=2)
        if outer and index % self.columns:
            panel.tick_params(labelleft=False)
            panel.yaxis.set_label_coords(0, 0)
        else:
            room = max(int(self.boxes[index][3] / _CHARACTER), 16)
            lines = [textwrap.fill(line, room, break_long_words=False) for line in y.splitlines()]
            panel.set_ylabel(plain("\n".join(lines)), labelpad=2)

    def colour_bar(
        self, colours: ScalarMappable, name: str, box: Sequence[float], above: bool = False
    ) -> Axes:
        """A colour bar to the right of this box, or above it."""
        x, y, width, height = box
        place = (
            (x, y + height + 0.26, width, 0.08) if above else (x + width + 0.07, y, 0.08, height)
        )
        bar = self.figure.colorbar(colours, self.add(*place), location="top" if above else "right")
        room = int((width if above else height) / _CHARACTER) + 2
        bar.set_label(plain(textwrap.fill(name, max(room, 16))), labelpad=3)
        is_log = isinstance(colours.norm, mpl.colors.LogNorm)
        set_ticks(bar.ax.xaxis if above else bar.ax.yaxis, *colours.get_clim(), is_log)
        return bar.ax

    def legend(self, entries: Mapping[str, Artist]) -> None:
        if entries:
            self.figure.legend(
                list(entries.values()),
                list(map(plain, entries)),
                loc="lower center",
                ncols=self.legend_columns,
                columnspacing=1.2,
            )


def plain(text: Any) -> str:
    """Text that matplotlib shows as it is, and never parses as a formula."""
    return str(text).replace("$", r"\$")


def set_ticks(axis: Axis, low: float, high: float, is_log: bool = False) -> None:
    if is_log:
        first, last = math.ceil(math.log10(low) - 1e-9), math.floor(math.log10(high) + 1e-9)
        ticks = 10.0 ** np.arange(first, last + 1, max(1, math.ceil((last - first + 1) / 6)))
        if len(ticks) < 3:
            ticks = np.outer(10.0 ** np.arange(first - 1, last + 1), [1, 2, 5]).ravel()
        axis.set_major_locator(
            ticker.FixedLocator(ticks[(ticks >= low) & (ticks <= high)].tolist())
        )
    else:
        axis.set_major_locator(ticker.MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))
    axis.set_minor_locator(ticker.NullLocator())
    axis.set_major_formatter(ticker.FuncFormatter(lambda value, _: tick_text(value, is_log)))


def tick_text(value: float, is_log: bool = False) -> str:
    if value == 0 or 1e-3 <= abs(value) < (1e4 if is_log else 1e6):
        return f"{value:.6g}".replace("-", "−")
    mantissa, exponent = f"{value:.3e}".split("e")
    power = "10" + str(int(exponent)).translate(_SUPERSCRIPT)
    return power if float(mantissa) == 1 else f"{float(mantissa):g}×{power}".replace("-", "−")


def spans_decades(values: np.ndarray, attrs: Mapping) -> bool:
    """Whether a log scale shows these means best: errors, nearly all positive, widely spread."""
    values = values[np.isfinite(values)]
    if not values.size or attrs.get("better") == "higher" or values.min() < -1e-9 * values.max():
        return False
    smallest, small = np.quantile(values, [0, 0.15]) / (values.max() or 1)
    return bool(1e-5 < small < 1 / 20 or 1e-5 < smallest < 1 / 50)


def set_scale(
    panel: Axes, which: str, values: np.ndarray, scale: str = "linear", typical: float | None = None
) -> tuple:
    """Fit the axis `which` to the finite values, and return its limits.

    The scale "symlog" is logarithmic but keeps a place for 0, where it puts values that are
    negligible beside `typical`, by default the largest.
    """
    values = values[np.isfinite(values)]
    axis, options = getattr(panel, f"{which}axis"), {}
    negligible = 1e-4 * (typical or values.max(initial=0)) if scale == "symlog" else 0
    sizeable = values[values > negligible]
    if scale == "linear" or not sizeable.size:
        scale = "linear"
        low, high = (values.min(), values.max()) if values.size else (0, 1)
        room = 0.05 * (high - low if high - low > 1e-5 * abs(high) else abs(high) or 1)
        low, high = low - room, high + room
    else:
        low, high = sizeable.min() / 1.5, sizeable.max() * 1.5
        if scale == "symlog" and sizeable.size == values.size:
            scale = "log"
    if scale == "symlog":
        low = 10 ** math.floor(math.log10(low))
        options = {"linthresh": low, "linscale": max(0.4, math.log10(high / low) / 8)}
    getattr(panel, f"set_{which}scale")(scale, **options)
    set_ticks(axis, low, high, scale != "linear")
    if scale == "symlog":
        axis.set_major_locator(ticker.FixedLocator([0, *axis.get_major_locator()()]))
        low *= -0.3
    return getattr(panel, f"set_{which}lim")(low, high)
