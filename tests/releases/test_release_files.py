import re
import shutil

import frictionless
import pytest
from hypothesis import given
from hypothesis import strategies as st

from emolex_tasks.common import storage
from emolex_tasks.releases.report import figures
from tests.support.odd_lexicons import MARKUP, odd_workspace, release, sample_posts


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return odd_workspace(tmp_path_factory.mktemp("home"))


@pytest.fixture(scope="module")
def releases(home):
    return release(home, method="mlrw"), release(home, baselines=True)


def report_of(lexicon):
    return (lexicon.folder / "report.html").read_text("utf-8")


@pytest.mark.slow
def test_the_data_package_is_valid_and_covers_every_file(releases):
    folder = releases[1].folder
    assert frictionless.validate(folder / "datapackage.json").flatten(["type", "note"]) == []
    package = frictionless.Package(folder / "datapackage.json")
    assert {"datapackage.json", *(each.path for each in package.resources)} == {
        p.name for p in folder.iterdir()
    }
    rows = {row["term"]: row for row in package.get_resource("lexicon-csv").read_rows()}
    assert (rows["null"]["emotion"], rows["伤心"]["emotion"]) == ("anger", "sadness")


@pytest.mark.parametrize("name", ["lexicon.csv", "weights.parquet"])
def test_a_changed_file_fails_its_checksum(releases, tmp_path, name):
    folder = shutil.copytree(releases[1].folder, tmp_path / "copy")
    (folder / name).write_bytes((folder / name).read_bytes().replace(b"anger", b"angst"))
    assert ["hash-count"] in frictionless.validate(folder / "datapackage.json").flatten(["type"])


def test_the_report_sets_a_release_beside_the_previous_one_and_the_baselines(releases):
    before, after = releases
    rows = [
        re.sub(r"<[^>]+>", " ", row).split() for row in re.findall(r"<tr.*?</tr>", report_of(after), re.S)
    ]
    named = {"This": after.manifest["metrics"], "Previous": before.manifest["metrics"]}
    for name, metrics in (named | after.manifest["baselines"]).items():
        assert f"{metrics['sentences']['macro_f1']:.3f}" in next(row for row in rows if row[0] == name)
    assert "do not compare directly" in report_of(after), "the two methods keep different posts to measure on"
    assert "Previous release" not in report_of(before)


def test_the_report_is_safe_to_share(home, releases):
    report = report_of(releases[1])
    assert not [text for text, _ in sample_posts() if text[:9] in report]
    assert str(home.home) not in report
    assert not re.search(r"<script|<link|<img|url\(|https?:", report)
    assert MARKUP.replace("<", "&lt;").replace(">", "&gt;") in report


@pytest.mark.slow
@pytest.mark.parametrize("method", ["pmi-seeds", "depechemood", "mlrw-seeds"])
def test_a_report_names_its_method_and_draws_only_a_walk(home, releases, method):
    report = report_of(release(home, method=method))
    assert "Song, Feng" in report
    assert ("Convergence" in report) == method.startswith("mlrw") == ("random walk" in report)


@pytest.mark.slow
@pytest.mark.parametrize("size", [2, 20])
def test_any_scheme_gets_a_report_and_a_valid_package(tmp_path, size):
    workspace = odd_workspace(tmp_path)
    (tmp_path / "overrides.csv").unlink()
    names = ["<b>up</b>", "=down", *(f"mood {number}" for number in range(size - 2))]
    seeds = ["高兴", "伤心", *(f"种子{number}" for number in range(size - 2))]
    tables = (f'["{name}"]\nseeds = ["{seed}"]\n' for name, seed in zip(names, seeds, strict=True))
    storage.write_text(tmp_path / "moods.toml", "".join(tables))
    lexicon = release(workspace, emotions="moods.toml")
    assert "&lt;b&gt;up" in report_of(lexicon)
    assert "<b>up" not in report_of(lexicon)
    assert frictionless.validate(lexicon.folder / "datapackage.json").flatten(["type", "note"]) == []


@given(
    st.lists(
        st.sampled_from(["joy", "happiness", "love", "like", "sad"]) | st.text(), unique=True, max_size=20
    )
)
def test_no_two_emotions_share_a_colour(names):
    colours = figures.colours(names)
    assert len(set(colours.values())) == len(colours) == len({*names, "neutral"})


def test_an_emotion_keeps_its_colour_in_another_scheme():
    assert figures.colours(["fear", "joy"])["joy"] == figures.colours(["happiness"])["happiness"]


@given(st.lists(st.floats(0, 1e6), min_size=1, max_size=200))
def test_the_curve_stays_inside_its_frame(changes):
    points = figures.convergence(changes)["points"]
    assert len(points) == len(changes)
    assert all(0 <= x <= 100 and 0 <= y <= 100 for x, y, _ in points)
