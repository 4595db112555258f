from datetime import date, timedelta

from hypothesis import given
from hypothesis import strategies as st

from emolex_tasks.config.workspace import Workspace
from emolex_tasks.explorer.days import Days, Gap, count_days
from tests.support.odd_lexicons import store


def test_days_are_local_and_a_gap_is_cut_at_the_new_year(workspace):
    store(workspace, [("一", "2023-12-28 23:59"), ("二", "2023-12-29 00:00"), ("三", None)])
    store(workspace, [("四", "2023-12-29 02:20"), ("五", "2024-01-03 07:00")])
    days = count_days(workspace, "zh")
    assert days.posts == {date(2023, 12, 28): 1, date(2023, 12, 29): 2, date(2024, 1, 3): 1}
    assert days.undated == 1
    assert days.gaps == [Gap(date(2023, 12, 30), date(2024, 1, 2))]
    assert days.gaps_in(2024) == [Gap(date(2024, 1, 1), date(2024, 1, 2))]

    workspace.settings_file.write_text('timezone = "Asia/Kathmandu"')  # two hours and a quarter behind
    assert count_days(Workspace.at(workspace.home), "zh").posts[date(2023, 12, 28)] == 2


@given(st.sets(st.dates(date(2019, 1, 1), date(2022, 12, 31)), min_size=1))
def test_every_day_of_the_period_has_posts_or_lies_in_one_gap(filled):
    days = Days(dict.fromkeys(sorted(filled), 1), 0, "UTC")
    gaps = [gap for year in range(2018, 2024) for gap in days.gaps_in(year)]
    missing = [gap.first + timedelta(step) for gap in gaps for step in range(gap.days)]
    period = [min(filled) + timedelta(step) for step in range((max(filled) - min(filled)).days + 1)]
    assert sorted([*filled, *missing]) == period
