from datetime import UTC, date, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from emolex_tasks.runner import days


@pytest.mark.parametrize(
    ("zone", "moment", "day"),
    [
        ("Asia/Shanghai", "2024-03-01T16:00", "2024-03-01"),
        ("Asia/Shanghai", "2024-03-01T15:59", "2024-02-29"),
        ("America/New_York", "2024-03-11T04:00", "2024-03-10"),  # a day of 23 hours
        ("America/New_York", "2024-11-04T05:00", "2024-11-03"),  # and one of 25
        ("America/Santiago", "2024-09-08T04:00", "2024-09-07"),  # the next day has no midnight
    ],
)
def test_yesterday_is_a_local_day(zone, moment, day):
    assert days.day_before(datetime.fromisoformat(moment).replace(tzinfo=UTC), zone) == date.fromisoformat(
        day
    )


@given(st.dates(date(1990, 1, 1), date(2100, 1, 1)), st.integers(0, 900), st.sampled_from(days.PERIODS))
def test_windows_are_whole_periods_that_cover_the_days_once(first, length, period):
    last, one = first + timedelta(length), timedelta(1)
    starts, ends = zip(*days.windows_over(first, last, period), strict=True)
    assert starts[0] <= first <= ends[0]
    assert starts[-1] <= last <= ends[-1]
    assert [end + one for end in ends[:-1]] == list(starts[1:])
    for day in (*starts, ends[-1] + one):
        assert day.day == 1
        assert period == "month" or day.month == 1
