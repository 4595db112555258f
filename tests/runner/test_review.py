import pytest

from emolex_tasks.lexicon.draft import read_entries
from emolex_tasks.runner import build
from emolex_tasks.runner.messages import Job
from emolex_tasks.runner.review import review
from emolex_tasks.stages.ingest.files import ingest_files
from tests.support.airflow import SAMPLE


def released(workspace, **changes):
    job = build.aggregate(workspace, Job(label="zh", lang="zh", changes={"method": "mlrw"} | changes)).job
    return build.publish(workspace, job).release


@pytest.mark.slow
def test_a_review_sets_a_release_beside_the_current_one(workspace):
    ingest_files(workspace, [SAMPLE])
    old, new = released(workspace, min_count=4), released(workspace, min_count=2, date_from="2024-01-01")
    old_terms, new_terms = (set(read_entries(release.path)["term"].to_pylist()) for release in (old, new))
    shown = review(workspace, new)
    assert shown.current == old.version
    assert ("Entries", str(len(new_terms)), str(len(old_terms))) in shown.figures
    words = {word for words in shown.new_words.values() for word in words}
    assert words
    assert words <= new_terms - old_terms
