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
    *("Sun Mar 01 2020 15:05:00 GMT+0900 (Japan Standard Time)", "2020-03-01 15:05:00 +0900 JST"),
    *("2:05 PM · Mar 1, 2020", "Sun Mar 01 14:05:00 CST 2020", "20200301T060500Z", "1-Mar-20 2:05 p.m."),
    *("1583042700", "1583042700000", "1583042700.0", "43891.58680556"),
]
NO_DAY = ["5分钟前", "昨天 10:20", "03-01", "3月1日 14:05", "14:05", "", "无", "0", "2020"]
IMPOSSIBLE = [
    "2020-02-30 10:00",
    "2020/2/30 10:00",
    "1970-01-01 00:00:00",
    "0001-01-01T00:00:00Z",
    "1.58E+12",
]


def parse(values, zone="Asia/Shanghai"):
    return dates.parse_times(pa.array(values), zone, lambda: "dmy").to_pylist()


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


def settle(*texts, usual=None):
    return dates.settle_day_order([pa.array([text]) for text in texts], usual)


@pytest.mark.parametrize(
    ("texts", "order"),
    [
        (["03/04/2020", "25/04/2020 10:00"], "dmy"),
        (["03/04/2020", "4/25/20"], "mdy"),
        (["20/03/01", "20/03/14"], "ymd"),
        (["14/03/20", "02/03/20"], "dmy"),
        (["03.01.2020"], "dmy"),
        (["03.01.2020", "03.25.2020"], "mdy"),
        (["25/12/99", "99/99/99"], "dmy"),
    ],
)
def test_any_one_date_can_settle_the_day_order(texts, order):
    assert settle(*texts) == order


@pytest.mark.parametrize(
    ("texts", "cause"),
    [
        (["03/04/2020", "2020-04-25"], "'03/04/2020' is ambiguous.*--day-order dmy or mdy "),
        (["20/03/14", "20/03/15"], "'20/03/14' is ambiguous.*--day-order dmy or ymd "),
        (["25/04/2020", "04/25/2020"], "'25/04/2020' and '04/25/2020' have the day and the month in diff"),
    ],
)
def test_an_unclear_day_order_is_asked_for(texts, cause):
    with pytest.raises(UserError, match=cause):
        settle(*texts)


def test_a_sites_usual_order_only_breaks_a_tie():
    assert settle("19-05-12 10:00", usual="ymd") == "ymd"
    assert settle("25/04/2020", usual="ymd") == "dmy"


@pytest.mark.parametrize(("text", "order"), [("03.01.2020", "mdy"), ("20-03-01", "ymd"), ("1/3/20", "dmy")])
def test_a_given_day_order_holds_for_every_separator(text, order):
    assert dates.parse_times(pa.array([f"{text} 6:05"]), "UTC", lambda: order).to_pylist() == [MOMENT]


@pytest.mark.parametrize(
    ("clock", "zone"),
    [
        ("11:35", "+0530"),
        ("11:35", "India Standard Time"),
        ("07:05", "Europe/Berlin"),
        ("01:05", "EST"),
        ("15:05", "GMT+9"),
        ("14:05", "北京时间"),
        ("00:05", "CST"),
    ],
)
def test_a_zone_counts_in_the_time_or_in_a_column(clock, zone):
    time = f"2020-03-01 {clock}"
    assert parse([f"{time} {zone}"], "America/Chicago") == [MOMENT]
    times = pa.array([time, "2020-03-01T06:05Z", "2020-03-01 00:05"])
    zones = pa.array([zone, "nonsense", None])
    assert dates.parse_times(times, "America/Chicago", str, zones).to_pylist() == [MOMENT] * 3


def test_a_zone_with_several_meanings_is_refused():
    with pytest.raises(UserError, match=r"'IST'.*set timezone"):
        parse(["2020-03-01 11:35 IST"])
    assert parse(["2020-03-01 11:35 IST"], "Asia/Kolkata") == [MOMENT]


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


@pytest.mark.slow
@given(
    st.lists(st.text("0123456789-/.:+ TZ年月日amp٣", max_size=25) | st.from_regex(dates._ISO), max_size=20)
)
def test_any_text_is_a_plausible_time_or_none(texts):
    try:
        times = dates.parse_times(pa.array(texts, pa.string()), "America/New_York", lambda: "mdy").to_pylist()
    except UserError as error:
        assert "time zone" in str(error)
        return
    assert len(times) == len(texts)
    assert all(time is None or 1979 <= time.year <= 2100 for time in times)
