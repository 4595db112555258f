"""The geometry of the Trends chart. Positions are percentages of the frame, from its top left."""

import math
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from itertools import pairwise
from typing import Any, Literal

from dateutil.relativedelta import relativedelta

from emolex_tasks.analysis.shares import THIN

Period = Literal["day", "week", "month", "year"]
Row = dict[str, Any]

DAY = timedelta(days=1)
MOST_PERIODS = 400  # of an automatic choice; more would be too narrow to click
FEW_PERIODS = 60  # with no more than this, each has a dot
MOST_TICKS = 6
_DAYS: dict[Period, int] = {"day": 1, "week": 7, "month": 30, "year": 365}
_LENGTHS: dict[Period, Any] = {
    "day": DAY,
    "week": 7 * DAY,
    "month": relativedelta(months=1),
    "year": relativedelta(years=1),
}


def fitting_period(first: date, last: date) -> Period:
    return next((name for name, days in _DAYS.items() if (last - first).days < days * MOST_PERIODS), "year")


def last_day(start: date, period: Period) -> date:
    return start + _LENGTHS[period] - DAY


@dataclass(frozen=True)
class Line:
    """One measure, as SVG paths."""

    name: str
    line: str
    band: str
    dots: str
    thin_dots: str
    whiskers: str  # the intervals that no band shows


@dataclass(frozen=True)
class Chart:
    rows: list[Row]  # of a series, at least one
    period: Period
    measures: list[str]

    @cached_property
    def _span(self) -> tuple[date, int]:
        first, last = self.rows[0][self.period], last_day(self.rows[-1][self.period], self.period)
        return first, (last - first).days + 1

    def x(self, day: date) -> float:
        first, days = self._span
        return round(100 * (day - first).days / days, 3)

    @cached_property
    def columns(self) -> list[Row]:
        """Each row with its first and last day, and its place."""
        columns = []
        for row in self.rows:
            first, last = row[self.period], last_day(row[self.period], self.period)
            left, right = self.x(first), self.x(last + DAY)
            place = {"left": left, "width": round(right - left, 3), "middle": round((left + right) / 2, 3)}
            columns.append(row | place | {"first": first, "last": last, "is_thin": row["texts"] < THIN})
        return columns

    @cached_property
    def levels(self) -> list[float]:
        """Round values that span the intervals. A thin period's would flatten all the others."""
        scored = [row for row in self.columns if row["texts"]]
        rows = [row for row in scored if not row["is_thin"]] or scored
        ends = [row[f"{name}_{end}"] for row in rows for name in self.measures for end in ("low", "high")]
        ends = [0, *(end for end in ends if end is not None)]
        low, high = min(ends), max(max(ends), 0.01)
        step = next(x for x in (0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5) if (high - low) / x <= MOST_TICKS)
        return [round(n * step, 3) for n in range(math.floor(low / step), math.ceil(high / step - 1e-9) + 1)]

    def y(self, value: float) -> float:
        low, high = self.levels[0], self.levels[-1]
        return 100 * (high - min(max(value, low), high)) / (high - low)

    @cached_property
    def ticks(self) -> list[tuple[float, str]]:
        """Days, or the starts of months or years, with their labels."""
        first, days = self._span
        every = [first + n * DAY for n in range(days)]
        if days > 4 * 365 or self.period == "year":
            marks = [(day, f"{day:%Y}") for day in every if (day.month, day.day) == (1, 1)]
        elif days > 120 or self.period == "month":
            marks = [(day, f"{day:%b %Y}") for day in every if day.day == 1]
        else:
            marks = [(day, f"{day.day} {day:%b}") for day in every]
        centre = 50 / days if days <= 120 and self.period in ("day", "week") else 0
        return [(self.x(day) + centre, name) for day, name in marks[:: math.ceil(len(marks) / MOST_TICKS)]]

    @cached_property
    def _runs(self) -> list[list[Row]]:
        """Stretches of adjacent periods that are not thin. No line is drawn between two stretches."""
        solid = [row for row in self.columns if not row["is_thin"]]
        runs = [solid[:1]] if solid else []
        for before, row in pairwise(solid):
            if row["first"] - before["last"] > DAY:
                runs.append([])
            runs[-1].append(row)
        return runs

    def line(self, name: str) -> Line:
        def points(rows: list[Row], end: str = "") -> list[str]:
            return [f"{row['middle']} {self.y(row[name + end]):.1f}" for row in rows]

        def dots(rows: list[Row]) -> str:
            return "".join(f"M{point}h0" for point in points(rows))

        # Several measures on many thin periods, or their intervals on any, would fill the frame.
        is_short, is_single = len(self.rows) <= FEW_PERIODS, len(self.measures) == 1
        thin = [
            row
            for row in self.columns
            if row["is_thin"] and row["texts"] and (is_short or is_single or not self._runs)
        ]
        long, alone = [run for run in self._runs if run[1:]], [run[0] for run in self._runs if not run[1:]]
        unbanded = alone + [row for row in thin if is_single and row[f"{name}_low"] is not None]
        return Line(
            name,
            "".join("M" + "L".join(points(run)) for run in long),
            "".join(f"M{'L'.join(points(run, '_high') + points(run, '_low')[::-1])}z" for run in long),
            dots([row for run in self._runs for row in run] if is_short else alone),
            dots([row for row in thin if self.levels[0] <= row[name] <= self.levels[-1]]),
            "".join(map("M{}L{}".format, points(unbanded, "_low"), points(unbanded, "_high"))),
        )

    @property
    def is_clickable(self) -> bool:
        return len(self.rows) <= 2 * MOST_PERIODS

    @cached_property
    def most_texts(self) -> int:
        return max(row["texts"] for row in self.rows) or 1

    @property
    def volume(self) -> str:
        """A bar for each period, as one path. The smallest still shows."""
        heights = (max(100 * row["texts"] / self.most_texts, 3) for row in self.rows)
        return "".join(
            f"M{row['left'] + 0.1 * row['width']:.3f} 100v-{height:.0f}h{0.8 * row['width']:.3f}V100z"
            for row, height in zip(self.columns, heights, strict=True)
        )

    def most_unusual(self, column: Row) -> str:
        """The measure that lies furthest above its mean over the chart."""
        total = sum(row["texts"] for row in self.rows) or 1

        def excess(name: str) -> float:
            return (column[name] or 0) - sum((row[name] or 0) * row["texts"] for row in self.rows) / total

        return max(self.measures, key=excess)
