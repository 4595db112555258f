import pytest

from emolex_tasks.common.errors import UserError
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.runner import build
from emolex_tasks.stages.ingest.files import ingest_files
from tests.support.airflow import SAMPLE


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    workspace = Workspace.at(tmp_path_factory.mktemp("planning"))
    ingest_files(workspace, [SAMPLE])
    return workspace


def test_the_form_asks_for_each_period_that_has_posts(sample):
    form = {"periods": "month", "date_from": "2024-02-10", "method": "mlrw", "tau": 0.3}
    jobs = build.plan_form(sample, form).jobs
    assert [job.label for job in jobs] == ["zh 2024-02-01 to 2024-02-29", "zh 2024-03-01 to 2024-03-31"]
    assert [job.changes["tau"] for job in jobs] == [0.3, 0.3]


@pytest.mark.parametrize(
    ("form", "cause"),
    [
        ({"b1": 0.7, "b2": 0.7}, "must not exceed 1"),
        ({"periods": "year", "date_to": "2001-01-01"}, "no year that was asked for has posts: the stored zh"),
        ({"force": True, "date_to": "2024-02-01"}, "Force has no effect"),
        ({"tau": 0.3}, "refined does not use tau"),
        ({"method": "mlrw-seeds", "b2": 0.3}, "does not use b2"),
        ({"method": "depechemood", "max_rounds": 5}, "does not use max_rounds"),
        ({"method": "soa", "min_count": 5}, "does not use min_count"),
    ],
)
def test_a_form_that_would_not_do_what_it_says_is_refused(sample, form, cause):
    with pytest.raises(UserError, match=cause):
        build.plan_form(sample, form)


def test_force_with_approval_is_refused_by_the_first_task(workspace):
    workspace.settings_file.write_text("[airflow]\napproval = true")
    with pytest.raises(UserError, match="cannot be forced"):
        build.plan_form(workspace, {"force": True})
