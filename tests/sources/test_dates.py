from datetime import UTC, date, datetime, timedelta

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from emolex_tasks.common.errors import UserError
from emolex_tasks.sources.files import dates

MOMENT = datetime(2020, 3, 1, 6, 5, tzinfo=UTC)
SPELLINGS = [
    *(
        "2020-03-01 14:05",
        "2020/3/1 14:05",
        "2020年3月1日 14:05",
        "2020年03月01日14时05分",
        "2020/3/1 下午2:05:00",
    ),
    *(
        "2020-03-01T06:05:00.000Z",
        "2020-03-01 14:05:00+08:00",
        "2020-03-01 06:05:00+00",
        "2020-03-01 06:05 UTC",
    ),
    *("2020-03-01T06:05:00.000000000Z", "Sun Mar 01 14:05:00 +0800 2020", "Sun, 01 Mar 2020 06:05:00 GMT"),
    *(
        "March 1, 2020 at 2:05 PM",
        "01.03.2020 14:05",
        "1/3/20 14:05",
        "20200301140500",
        " ２０２０-03-01 14:05\t",
    ),
    *("1583042700", "1583042700000", "1583042700.0", "43891.58680556"),
]
NO_DAY = ["5分钟前", "昨天 10:20", "03-01", "3月1日 14:05", "14:05", "", "无", "0", "2020", "13-05-20 14:05"]
IMPOSSIBLE = [
    "2020-02-30 10:00",
    "2020/2/30 10:00",
    "1970-01-01 00:00:00",
    "0001-01-01T00:00:00Z",
    "1.58E+12",
]


def parse(values, zone="Asia/Shanghai"):
    return dates.parse_times(pa.array(values), zone, lambda: True).to_pylist()


@pytest.mark.parametrize("text", SPELLINGS)
def test_each_spelling_is_the_same_moment(text):
    assert parse([text]) == [MOMENT]


def test_spellings_mix_in_one_column_and_what_names_no_day_is_undated():
    undated = [*NO_DAY, *IMPOSSIBLE, None]
    assert parse(SPELLINGS + undated) == [MOMENT] * len(SPELLINGS) + [None] * len(undated)
    assert [parse([text]) for text in IMPOSSIBLE] == [[None]] * len(IMPOSSIBLE)


def test_typed_columns():
    assert parse([datetime(2020, 3, 1, 14, 5)]) == parse([MOMENT]) == parse([1583042700]) == [MOMENT]
    assert parse([date(2020, 3, 1)], "UTC") == [datetime(2020, 3, 1, tzinfo=UTC)]


def test_times_that_a_clock_change_skips_or_repeats_keep_their_day():
    skipped, repeated = parse(["2020-03-29 02:30", "2020年10月25日 02:30"], "Europe/Berlin")
    assert skipped == datetime(2020, 3, 29, 1, tzinfo=UTC)
    assert repeated == datetime(2020, 10, 25, 0, 30, tzinfo=UTC)


def test_any_one_date_can_settle_the_day_order():
    def settle(*texts):
        return dates.settle_day_order("a.csv", [pa.array([text]) for text in texts])

    assert settle("03/04/2020", "25/04/2020 10:00") is True
    assert settle("03/04/2020", "4/25/20") is False
    with pytest.raises(UserError, match=r"'03/04/2020' is ambiguous.*--day-order"):
        settle("03/04/2020", "2020-04-25")
    with pytest.raises(UserError, match=r"day first and '04/25/2020' the month"):
        settle("25/04/2020", "04/25/2020")


@given(
    st.datetimes(datetime(2002, 1, 1), datetime(2060, 1, 1)),
    st.sampled_from(
        [
            "%Y-%m-%d %H:%M",
            "%Y/%m/%d %H:%M",
            "%d/%m/%Y %I:%M %p",
            "%a %b %d %H:%M:00 +0800 %Y",
            "%d %b %Y %H:%M",
        ]
    ),
)
def test_a_written_time_is_read_back_by_either_path(time, form):
    expected = time.replace(second=0, microsecond=0, tzinfo=UTC) - timedelta(hours=8)
    # The space in front keeps a value off the paths for whole columns.
    assert parse([time.strftime(form), " " + time.strftime(form)]) == [expected] * 2


@given(
    st.lists(st.text("0123456789-/.:+ TZ年月日amp٣", max_size=25) | st.from_regex(dates._ISO), max_size=20)
)
def test_any_text_is_a_plausible_time_or_none(texts):
    times = dates.parse_times(pa.array(texts, pa.string()), "America/New_York", lambda: False).to_pylist()
    assert len(times) == len(texts)
    assert all(time is None or 1979 <= time.year <= 2100 for time in times)
