import re
from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from emolex_tasks.explorer.chart import Chart, fitting_period, last_day

START = date(2024, 1, 1)


def row(day, texts, share, margin=0.05):
    bounds = {"joy_low": max(share - margin, 0), "joy_high": min(share + margin, 1)}
    return {"day": START + timedelta(day), "texts": texts, "joy": share, **bounds}


def points(path):
    return [(float(x), float(y)) for x, y in re.findall(r"[ML]([\d.-]+) ([\d.-]+)", path)]


def test_no_line_crosses_a_gap_or_a_thin_day_and_a_thin_day_sets_no_scale():
    days = [row(0, 99, 0.1), row(1, 99, 0.2), row(3, 99, 0.1), row(4, 99, 0.1), row(5, 1, 1), row(9, 99, 0)]
    chart = Chart(days, "day", ["joy"])
    line = chart.line("joy")
    assert chart.levels[-1] == 0.25
    assert line.line == "M5.0 60.0L15.0 20.0M35.0 60.0L45.0 60.0"
    assert sorted({x for x, _ in points(line.whiskers)}) == [55, 95]


@given(st.dictionaries(st.integers(0, 3000), st.tuples(st.integers(1, 99), st.floats(0, 1)), min_size=1))
def test_all_stays_inside_the_frame(days):
    chart = Chart([row(day, *days[day]) for day in sorted(days)], "day", ["joy"])
    drawn = points("".join(list(vars(chart.line("joy")).values())[1:]))
    assert drawn
    assert all(0 <= x <= 100 and 0 <= y <= 100 for x, y in drawn)
    assert all(0 <= x <= 100 for x, _ in chart.ticks)


@pytest.mark.parametrize(("days", "period"), [(0, "day"), (365, "day"), (900, "week"), (5000, "month")])
def test_a_long_range_gets_a_long_period(days, period):
    assert fitting_period(START, START + timedelta(days)) == period


def test_a_period_ends_the_day_before_the_next():
    ends = [last_day(date(2024, 2, 1), period) for period in ("day", "week", "month")]
    assert ends == [date(2024, 2, 1), date(2024, 2, 7), date(2024, 2, 29)]
