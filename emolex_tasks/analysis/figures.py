"""Figures for a paper: shares over time, shares by group, and word shifts."""

import io
import math
import threading
import unicodedata
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from matplotlib import dates, font_manager, rc_context, rcParams
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, MaxNLocator

from emolex_tasks.analysis.estimates import FEW_LABELS, Estimate, pooled, share
from emolex_tasks.analysis.posts import PERIODS
from emolex_tasks.analysis.shares import THIN, VALENCE
from emolex_tasks.analysis.shift import Shift
from emolex_tasks.common import storage
from emolex_tasks.common.errors import UserError
from emolex_tasks.config.emotions import NEUTRAL
from emolex_tasks.releases.report.figures import colours
from emolex_tasks.text.terms import NOT

FORMATS = (".png", ".svg", ".pdf")
WIDTH = 7.2  # inches: the two columns of a journal's page
MOST_GROUPS = 30
MOST_MARKERS = 60  # in a series; more would hide its line
# Okabe and Ito's colours, which colour-blind readers can tell apart; each has a marker for print in grey.
GROUP_STYLES = (("#0072B2", "o"), ("#D55E00", "s"), ("#009E73", "P"), ("#CC79A7", "D"), ("#E69F00", "X"))
INK, GREY = "#222222", "#8a8a8a"
_UNITS = {"hour": ("h", 1), "day": ("D", 1), "week": ("D", 7), "month": ("M", 1), "year": ("Y", 1)}
_FALLBACK_FONTS = (
    *("Noto Sans CJK SC", "Noto Sans CJK JP", "PingFang SC", "Hiragino Sans GB", "Microsoft YaHei"),
    *("WenQuanYi Zen Hei", "Noto Emoji", "Symbola", "Segoe UI Symbol"),
)
_STYLE_LOCK = threading.RLock()  # matplotlib's settings are shared by a server's threads


@contextmanager
def _style() -> Iterator[None]:
    installed = set(font_manager.get_font_names())
    style: Any = {
        "font.family": ["DejaVu Sans", *(font for font in _FALLBACK_FONTS if font in installed)],
        "font.size": 8,
        "axes.titlesize": 9,
        "axes.titlelocation": "left",
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.axisbelow": True,
        "grid.color": "0.92",
        "text.parse_math": False,  # a group's name is text, even with a $ in it
        "svg.fonttype": "none",
        "svg.hashsalt": "emolex",
    }
    with _STYLE_LOCK, rc_context(style):
        yield


def check_figure_name(path: Path) -> None:
    if path.suffix.lower() not in FORMATS:
        raise UserError(f"cannot draw to {path}; end its name in {', '.join(FORMATS)}")


def render(figure: Figure, kind: str) -> bytes:
    """The figure as a file of this kind: png, svg or pdf."""
    stream = io.BytesIO()
    with _style(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # `_drawable` has dealt with those that it can
        figure.savefig(stream, format=kind, dpi=200)
    return stream.getvalue()


def save(figure: Figure, path: Path) -> None:
    check_figure_name(path)
    with storage.atomic(path, durable=False) as temporary:
        temporary.write_bytes(render(figure, path.suffix[1:].lower()))


def _drawable(text: str) -> str:
    """An emoji that no installed font has is written as its name, since an empty box says nothing."""

    fonts = [font_manager.get_font(font_manager.findfont(family)) for family in rcParams["font.family"]]

    def shown(character: str) -> str:
        if unicodedata.category(character) != "So" or any(f.get_char_index(ord(character)) for f in fonts):
            return character if character.isprintable() else " "
        return f"[{unicodedata.name(character, '?').lower()}]"

    return "".join(map(shown, text[:24]))


def measures_of(table: pa.Table) -> list[str]:
    return [name for name in table.column_names if f"{name}_low" in table.column_names]


def shares_figure(table: pa.Table, drawn: Sequence[str] | None = None, smooth: int = 1) -> Figure:
    """A panel for each measure in `drawn`: lines with bands over time, or points with intervals by group."""
    known, keys = measures_of(table), table.column_names[: table.column_names.index("texts")]
    if unknown := [name for name in drawn or () if name not in known]:
        raise UserError(f"cannot draw {unknown[0]!r}; choose among {', '.join(known)}")
    # Neutral is drawn if that fills the grid.
    measures = list(drawn or (name for name in known if name != NEUTRAL or len(known) % 2 == 0))
    table = table.filter(pc.greater(table["texts"], 0))
    with _style():
        if keys and keys[0] in PERIODS and pa.types.is_temporal(table[keys[0]].type):
            return _over_time(table.filter(pc.is_valid(table[keys[0]])), keys, measures, smooth)
        return _by_group(table, keys, measures)


def _estimate(table: pa.Table, name: str) -> Estimate:
    return Estimate(*(table[name + end].to_numpy() for end in ("", "_low", "_high")))


def _support(table: pa.Table) -> tuple[str, int]:
    """The column that a row's certainty rests on, and the count below which the row is thin."""
    return ("labels", FEW_LABELS) if "labels" in table.column_names else ("texts", THIN)


def _colour(table: pa.Table, measure: str) -> str:
    if measure == NEUTRAL:
        return GREY  # the report's is too pale for a line
    return colours([name for name in measures_of(table) if name not in (NEUTRAL, VALENCE)]).get(measure, INK)


def _group_name(value: object) -> str:
    return "(empty)" if value is None else _drawable(str(value))


def _caption(figure: Figure, table: pa.Table, notes: list[str], has_thin: bool) -> None:
    name, least = _support(table)
    what = "Corrected with labels" if name == "labels" else "As scored by the lexicon"
    thin = [f"Hollow points have fewer than {least} {name}."] * has_thin
    text = " ".join([f"{what}, with 95% intervals.", *thin, *notes])
    figure.supxlabel(text, x=0.01, ha="left", fontsize=7, color="0.35", wrap=True)


def _over_time(table: pa.Table, keys: list[str], measures: list[str], smooth: int) -> Figure:
    if not len(table):
        raise UserError("there is nothing to draw: no dated post has any text")
    period, notes = keys[0], []
    series = {"": table}
    if len(keys) > 1:
        sizes = table.group_by(keys[1], use_threads=False).aggregate([("texts", "sum")])
        groups = sizes.sort_by([("texts_sum", "descending")])[keys[1]][: len(GROUP_STYLES)]
        series = {
            _group_name(value): table.filter(pc.is_in(table[keys[1]], groups[i : i + 1].combine_chunks()))
            for i, value in enumerate(groups.to_pylist())
        }
        notes += [f"The {len(groups)} largest of {len(sizes):,} groups."] * (len(sizes) > len(groups))
    notes += [f"Each point pools {smooth} {period}s."] * (smooth > 1)
    columns = 1 if len(measures) <= 3 else 2
    rows = math.ceil(len(measures) / columns)
    figure = Figure((WIDTH, 1.5 + rows * (1.35 if rows > 1 else 2.4)), layout="constrained")
    grid = figure.subplots(rows + 1, columns, sharex=True, squeeze=False, height_ratios=[*[1] * rows, 0.55])
    timelines = [_Timeline(part, period, smooth) for part in series.values()]
    for axes, measure in zip(grid[:-1].flat, measures, strict=False):
        styles = GROUP_STYLES if len(keys) > 1 else [(_colour(table, measure), "o")]
        _panel(axes, measure, list(zip(timelines, styles, strict=False)))
    for axes in grid[:-1].ravel()[len(measures) :]:
        axes.set_visible(False)
    zone = f" ({table['timezone'][0]})" if "timezone" in table.column_names else ""
    for axes in grid[-1]:
        _volume(axes, timelines, [colour for colour, _ in GROUP_STYLES] if len(keys) > 1 else [GREY])
        axes.set(title=f"texts per {period}", xlabel=period + zone)
    if len(keys) > 1:
        handles = [Line2D([], [], color=colour, marker=marker, ms=4) for colour, marker in GROUP_STYLES]
        figure.legend(handles[: len(series)], series, loc="outside upper center", ncols=5, frameon=False)
    _caption(figure, table, notes, any(line.is_thin.any() for line in timelines))
    return figure


class _Timeline:
    """One series' periods: where they lie, which are thin, and which are pooled with which."""

    def __init__(self, table: pa.Table, period: str, smooth: int) -> None:
        self.table = table.sort_by(period)
        unit, step = _UNITS[period]
        starts = self.table[period].to_numpy().astype(f"datetime64[{unit}]")
        self.x, self.widths = dates.date2num(starts), dates.date2num(starts + step) - dates.date2num(starts)
        self.numbers = starts.astype(np.int64) // step
        self.texts = self.table["texts"].to_numpy().astype(float)
        self.window = (
            np.searchsorted(self.numbers, self.numbers - smooth // 2),
            np.searchsorted(self.numbers, self.numbers + (smooth - 1) // 2, "right"),
        )
        name, least = _support(table)
        running = np.append(0, self.table[name].to_numpy().cumsum())
        self.support = running[self.window[1]] - running[self.window[0]]
        self.is_thin = self.support < least

    def estimate(self, measure: str) -> Estimate:
        result = pooled(_estimate(self.table, measure), self.texts, *self.window)
        if measure == VALENCE or "labels" in self.table.column_names:
            return result
        return share(result.value.clip(0, 1) * self.support, self.support)  # plain counts pool exactly

    def draw(self, axes: Axes, estimate: Estimate, colour: str, marker: str) -> None:
        """Only neighbouring periods that are not thin are joined, so a gap stays a gap."""
        solid, thin = np.flatnonzero(~self.is_thin), np.flatnonzero(self.is_thin)
        is_joined = np.diff(self.numbers[solid]) == 1
        breaks = np.flatnonzero(~is_joined) + 1
        x, value, low, high = (np.insert(values[solid], breaks, np.nan) for values in (self.x, *estimate))
        axes.fill_between(x, low, high, color=colour, alpha=0.22, lw=0)
        axes.plot(x, value, color=colour, lw=1.1, marker=marker if len(solid) <= MOST_MARKERS else "", ms=2.5)
        alone = solid[~(np.append(is_joined, False) | np.append(False, is_joined))[: len(solid)]]
        axes.vlines(self.x[alone], estimate.low[alone], estimate.high[alone], colour, alpha=0.35, lw=2)
        axes.plot(self.x[alone], estimate.value[alone], marker, color=colour, ms=2.5)
        if len(thin) <= MOST_MARKERS:
            axes.vlines(self.x[thin], estimate.low[thin], estimate.high[thin], colour, alpha=0.25, lw=0.6)
        hollow: Any = {"color": colour, "ms": 2.8, "mfc": "white", "mew": 0.6, "alpha": 0.6, "zorder": 1.5}
        hollow |= {"clip_on": False, "in_layout": False}
        least, most = axes.get_ylim()
        values = estimate.value[thin]
        is_inside = (least <= values) & (values <= most)
        for rows, shape in ((is_inside, marker), (values > most, "^"), (values < least, "v")):
            axes.plot(self.x[thin][rows], values[rows].clip(least, most), shape, **hollow)


def _panel(axes: Axes, measure: str, lines: list[tuple[_Timeline, tuple[str, str]]]) -> None:
    """The scale fits the periods that are not thin. A thin one beyond it is an arrowhead at the edge."""
    estimates = [line.estimate(measure) for line, _ in lines]
    is_thin = np.concatenate([line.is_thin for line, _ in lines])
    bounds = np.concatenate(estimates, axis=1)[:, ~is_thin | is_thin.all()]
    least, most = min(bounds.min(), 0), max(bounds.max(), 0)
    axes.set_ylim(least - 0.06 * (most - least), most + 0.06 * (most - least))
    for (line, (colour, marker)), estimate in zip(lines, estimates, strict=True):
        line.draw(axes, estimate, colour, marker)
    _scale(axes, measure, axes.yaxis)
    if measure == VALENCE:
        axes.axhline(0, color=GREY, lw=0.6, zorder=1)


def _scale(axes: Axes, measure: str, axis: Any) -> None:
    axes.set_title("mean valence" if measure == VALENCE else measure)
    axis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    axis.grid()
    if measure != VALENCE:
        axis.set_major_formatter(lambda value, _: f"{100 * value:.3g}%")


def _volume(axes: Axes, lines: list[_Timeline], palette: list[str]) -> None:
    places = np.unique(np.concatenate([line.x for line in lines]))
    stacked = np.zeros(len(places))
    for line, colour in zip(lines, palette, strict=False):
        rows = np.searchsorted(places, line.x)
        left, right, bottom = line.x - 0.42 * line.widths, line.x + 0.42 * line.widths, stacked[rows]
        stacked[rows] += line.texts
        # One collection of rectangles, since a patch for each of thousands of bars is slow.
        corners = [(left, bottom), (left, stacked[rows]), (right, stacked[rows]), (right, bottom)]
        axes.add_collection(PolyCollection(list(np.transpose(corners, (2, 0, 1))), color=colour, lw=0.3))
    axes.autoscale_view()
    axes.set_ylim(0)
    axes.yaxis.set_major_locator(MaxNLocator(2, integer=True))
    axes.yaxis.set_major_formatter(EngFormatter(sep=""))
    locator = dates.AutoDateLocator(minticks=3, maxticks=8)
    axes.xaxis.set_major_locator(locator)
    axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))


def _by_group(table: pa.Table, keys: list[str], measures: list[str]) -> Figure:
    notes = [f"The {MOST_GROUPS} largest of {len(table):,} groups."] * (len(table) > MOST_GROUPS)
    table = table.sort_by([("texts", "descending")])[:MOST_GROUPS]
    groups = list(map(_group_name, table[keys[0]].to_pylist())) if keys else ["all"] * len(table)
    name, least = _support(table)
    is_thin, places = table[name].to_numpy() < least, np.arange(len(table))
    columns = min(len(measures), 4)
    rows = math.ceil(len(measures) / columns)
    figure = Figure((WIDTH, 0.4 + rows * (0.7 + 0.19 * len(table))), layout="constrained")
    grid = figure.subplots(rows, columns, sharey=True, squeeze=False).ravel()
    for axes, measure in zip(grid, measures, strict=False):
        estimate, colour = _estimate(table, measure), _colour(table, measure)
        axes.hlines(places, estimate.low, estimate.high, colour, alpha=0.5, lw=1.6)
        fill = np.where(is_thin, "white", colour).tolist()
        axes.scatter(estimate.value, places, 16, fill, edgecolors=colour, lw=0.8, zorder=3)
        axes.update_datalim([(0, 0)])
        _scale(axes, measure, axes.xaxis)
    for axes in grid[len(measures) :]:
        axes.set_visible(False)
    names = [f"{group} ({texts:,})" for group, texts in zip(groups, table["texts"].to_pylist(), strict=True)]
    grid[0].set_yticks(places, names)
    grid[0].set_ylim(len(table) - 0.4, -0.6)
    _caption(figure, table, ["Numbers of texts are in brackets.", *notes], bool(is_thin.any()))
    return figure


def shift_figure(shift: Shift) -> Figure:
    """A bar for each word: how much of the change it accounts for, and whether it was used more or less."""
    words = shift.words[: 2 * MOST_GROUPS]
    scale, unit = (1, "mean valence") if shift.measure == VALENCE else (100, "percentage points")
    values, used = scale * words["contribution"].to_numpy(), words["used"].to_numpy()
    with _style():
        figure = Figure((WIDTH * 0.75, 1.6 + 0.19 * len(words)), layout="constrained")
        axes = figure.subplots()
        for name, colour in (("more", GROUP_STYLES[1][0]), ("less", GROUP_STYLES[0][0])):
            if len(rows := np.flatnonzero(used == name)):
                axes.barh(rows, values[rows], 0.72, color=colour, label=f"used {name}")
        arrows = {"more": "↑", "less": "↓"}
        names = [f"{_drawable(row['word'])} {arrows[row['used']]}" for row in words.to_pylist()]
        axes.set_yticks(range(len(words)), names)
        axes.set(ylim=(len(words) - 0.3, -0.7), xlabel=f"contribution to the change, in {unit}")
        axes.axvline(0, color=INK, lw=0.7)
        axes.xaxis.grid()
        if len(words):
            axes.legend(frameon=False, loc="best")
        title = shift.describe().removesuffix(".").replace(" texts), ", " texts),\n")
        figure.suptitle(title, x=0.01, ha="left", fontsize=9)
        total = scale * shift.change
        note = f"These words add {values.sum():+.3g} and all others {total - values.sum():+.3g}, of {total:+.3g}."
        note += f" {NOT} marks a negated word." * any(name.startswith(NOT) for name in names)
        figure.supxlabel(note, x=0.01, ha="left", fontsize=7, color="0.35")
    return figure
