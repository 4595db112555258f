from emolex_tasks.config.build import METHODS
from emolex_tasks.stages.build import pipeline
from emolex_tasks.stages.build.results import NotNeeded
from tests.support.building import add_generated, built

TOY = """
from emolex_tasks.common.arrays import normalise_rows
from emolex_tasks.methods.base import Fit, Method
from emolex_tasks.methods.mlrw import voting_lexicon

class MeanSignal(Method):
    def fit(self, inputs, evidence):
        distributions = normalise_rows(evidence.counts.word_signals @ evidence.signal_vectors(inputs))
        return Fit(voting_lexicon(inputs, evidence, distributions, 0.3))
"""


def test_a_method_is_one_file_and_one_line(workspace, tmp_path, monkeypatch):
    (tmp_path / "toy_method.py").write_text(TOY)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(METHODS, "toy", "toy_method:MeanSignal")
    add_generated(workspace)
    lexicon = built(workspace, method="toy")
    assert lexicon.manifest["method"] == "toy" and lexicon.score("分手")["emotion"].item() == "sadness"


def test_a_method_gets_only_the_work_that_it_needs(workspace):
    add_generated(workspace)
    for changes in ({"without": ["walk"], "starter": False}, {"method": "pmi-seeds"}):
        results = pipeline.run_stages(pipeline.start_build(workspace, "zh", changes))
        assert isinstance(results["walk"], NotNeeded)
    assert not (workspace.work / "count_pairs").exists()
