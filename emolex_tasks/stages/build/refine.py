"""The stage that fits the method, applies the user's overrides, and writes the lexicon's files."""

from dataclasses import asdict
from pathlib import Path

import pyarrow.parquet as pq

from emolex_tasks.common import storage
from emolex_tasks.common.spreadsheets import write_table_file
from emolex_tasks.lexicon.draft import Draft
from emolex_tasks.lexicon.kinds import with_kinds
from emolex_tasks.methods.base import Method
from emolex_tasks.releases.learned import has_origins, learned_words
from emolex_tasks.stages.build.context import Build
from emolex_tasks.stages.build.evidence import associations, load_evidence
from emolex_tasks.stages.build.results import Fitted, Walked
from emolex_tasks.stages.cache import result_in


def tuned_methods(build: Build) -> dict[str, Method]:
    is_tuned = build.plan.settings.tune and build.folder("walk").exists()
    return build.methods(tau=result_in(build.folder("walk"), Walked).tau) if is_tuned else build.methods()


def refine(build: Build, folder: Path) -> Fitted:
    inputs, name = build.inputs, build.plan.settings.method
    method = tuned_methods(build)[name]
    evidence = load_evidence(build, posts=method.needs.posts, walk_of=name)
    fit = method.fit(inputs, evidence)
    scorer, entries = inputs.overrides.applied(
        fit.lexicon.scorer, fit.lexicon.entries, evidence.learning.posts
    )
    Draft(scorer, with_kinds(entries, inputs.pack, inputs.scheme, inputs.seeds)).save(folder)
    pq.write_table(associations(evidence.counts), folder / "associations.parquet", compression="zstd")
    for file, content in fit.files.items():
        if isinstance(content, dict):
            storage.write_json(folder / file, content)
        else:
            write_table_file([content], folder / file)
    learned = learned_words(entries).to_pylist() if has_origins(entries) else []
    return Fitted(
        new={x["term"]: x["emotion"] for x in learned if x["origin"] == "new"},
        changed={x["term"]: x["emotion"] for x in learned if x["origin"] == "changed"},
        label_check=fit.label_check,
        entries=len(entries),
        terms=len(scorer.terms),
        pins=len(inputs.overrides.pins),
        bans=len(inputs.overrides.bans),
        converged=fit.converged,
        parameters=asdict(method.parameters) if method.parameters else {},
    )
