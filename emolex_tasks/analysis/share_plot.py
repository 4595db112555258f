"""The picture of emotion shares by period or by group."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from matplotlib import dates, font_manager, rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from emolex_tasks.common import storage
from emolex_tasks.common.errors import UserError
from emolex_tasks.config.emotions import NEUTRAL
from emolex_tasks.releases.report.figures import colours

FORMATS = (".png", ".svg", ".pdf")
MOST_GROUPS = 30
_CJK_FONTS = ("Noto Sans CJK SC", "Noto Sans CJK JP", "PingFang SC", "Microsoft YaHei", "WenQuanYi Zen Hei")


def check_plot_name(path: Path) -> None:
    if path.suffix.lower() not in FORMATS:
        raise UserError(f"cannot draw to {path}; end its name in {', '.join(FORMATS)}")


def plot_shares(table: pa.Table, path: Path) -> None:
    """Lines over time, or stacked bars for the largest groups. The table is what `scoring.shares` returns."""
    installed = set(font_manager.get_font_names())
    style = {
        "font.family": ["DejaVu Sans", *(font for font in _CJK_FONTS if font in installed)],
        "text.parse_math": False,  # a group's name is text, even with a $ in it
        "svg.fonttype": "none",
        "axes.spines.top": False,
        "axes.spines.right": False,
    }
    with rc_context(style):  # type: ignore[arg-type]
        figure = Figure((9, 5), dpi=150, layout="constrained")
        draw = _lines if pa.types.is_date(table.column(0).type) else _bars
        draw(figure.subplots(), table)
        figure.legend(loc="outside right upper", frameon=False)
        with storage.atomic(path, durable=False) as temporary:
            figure.savefig(temporary)


def _colours(table: pa.Table) -> dict[str, str]:
    """By class, as in the report."""
    classes = table.column_names[2:]
    return colours([name for name in classes if name != NEUTRAL]) | (
        {NEUTRAL: "0.75"} if NEUTRAL in classes else {}
    )


def _lines(axes: Axes, table: pa.Table) -> None:
    table = table.filter(pc.is_valid(table.column(0)))
    for name, colour in _colours(table).items():
        axes.plot(table.column(0).to_numpy(), table[name].to_numpy(), ".-", label=name, color=colour)
    axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(axes.xaxis.get_major_locator()))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set(ylabel=f"share of each {table.column_names[0]}'s texts", ylim=(0, None))


def _bars(axes: Axes, table: pa.Table) -> None:
    table = table.sort_by([("texts", "descending")])[:MOST_GROUPS]
    left, rows = np.zeros(len(table)), np.arange(len(table))
    for name, colour in _colours(table).items():
        axes.barh(rows, table[name].to_numpy(), left=left, label=name, color=colour)
        left += table[name].to_numpy()
    groups = zip(table.column(0).to_pylist(), table["texts"].to_pylist(), strict=True)
    axes.set_yticks(
        rows, [f"{'(empty)' if x in (None, '') else str(x)[:24]} ({texts:,})" for x, texts in groups]
    )
    axes.invert_yaxis()
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.set(xlabel="share of texts", xlim=(0, 1))
