import numpy as np
import pandas as pd
import pytest
from matplotlib import dates

from emolex_tasks import plot_shares, plot_shift, shares, word_shift


@pytest.fixture(scope="module")
def posts():
    """Two full days, a gap, two full days and a day of one post."""
    days = np.repeat(["2024-03-01", "2024-03-02", "2024-03-04", "2024-03-05", "2024-03-06"], [40] * 4 + [1])
    return pd.DataFrame({"text": ["happy"] * 40 + ["furious"] * 121, "created_at": days, "city": "$a$ <b>"})


def days_of(line):
    return [None if np.isnan(x) else dates.num2date(x).day for x in line.get_xdata()]


def test_a_gap_is_not_bridged_and_a_thin_day_is_hollow(posts):
    panel, volume = plot_shares(shares(posts, "en", "day"), draw="anger").axes
    assert days_of(panel.lines[0]) == [1, 2, None, 4, 5]
    assert [day for line in panel.lines if line.get_mfc() == "white" for day in days_of(line)] == [6]
    assert len(panel.collections[0].get_paths()) == 2  # the bands
    assert [path.vertices[:, 1].max() for path in volume.collections[0].get_paths()] == [40, 40, 40, 40, 1]


def test_smoothing_pools_neighbouring_days_and_not_neighbouring_rows(posts):
    line = plot_shares(shares(posts, "en", "day"), draw="anger", smooth=3).axes[0].lines[0]
    assert days_of(line) == [1, 2, None, 4, 5, 6]
    assert np.allclose(line.get_ydata(), [0.5, 0.5, np.nan, 1, 1, 1], equal_nan=True)


@pytest.mark.slow
@pytest.mark.parametrize("by", ["city", ["week", "city"]])
def test_a_groups_name_stays_text(posts, by, tmp_path):
    plot_shares(shares(posts, "en", by), tmp_path / "a.svg", draw="joy")
    assert "$a$ &lt;b&gt;" in (tmp_path / "a.svg").read_text("utf-8")


def test_a_shift_is_drawn_in_points_with_its_directions(tmp_path):
    (axes,) = plot_shift(word_shift(["furious", "ok"], ["outraged"], "en", "anger"), tmp_path / "a.pdf").axes
    assert [label.get_text() for label in axes.get_yticklabels()] == ["outraged ↑", "furious ↓"]
    assert [bar.get_width() for bar in axes.patches] == [100, -50]
    assert (tmp_path / "a.pdf").read_bytes().startswith(b"%PDF")
