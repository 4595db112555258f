"""Real processes that die, collide or run out of room. Nothing may be lost or counted twice."""

import json
import os
import random
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from pyarrow import feather

from emolex_tasks import Lexicon
from emolex_tasks.common import storage
from emolex_tasks.common.errors import UserError, describe
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.corpus.manifest import read_manifest
from emolex_tasks.releases.store import Releases
from emolex_tasks.stages.build import pipeline as build
from emolex_tasks.stages.ingest import segment
from tests.support.building import (
    add,
    add_generated,
    built,
    command,
    generated_posts,
    publish,
    refusal,
    run,
    write_csv,
)

pytestmark = pytest.mark.slow

MLRW = {"method": "mlrw"}


def posts_file(folder, seed, count=1500):
    rows = [(text, f"2024-03-0{seed + 1}") for text, _ in generated_posts(count, seed)]
    return write_csv(folder / f"posts-{seed}.csv", ["text", "date"], rows)


def current(home):
    return Lexicon(Releases(Workspace.at(home), "zh").current())


@pytest.mark.parametrize(
    ("option", "steps"),
    [
        (
            "--no-starter",
            ("tokens", "marks", "aggregate", "infer_emoticons", "count_pairs", "walk", "refine", "evaluate"),
        ),
        ("--starter", ("learn_words", "refine", "evaluate")),
    ],
)
def test_after_sigkill_in_every_stage_the_rerun_publishes_the_same_lexicon(tmp_path, option, steps):
    arguments, home, rng = ("build", posts_file(tmp_path, 0), option), tmp_path / "killed", random.Random(0)
    run(*arguments, home=tmp_path / "calm")
    killed = 0
    # Each of these folders appears as its stage begins to write.
    for folder in ("corpus/zh", *(f"work/{step}" for step in steps), "releases/zh"):
        process = subprocess.Popen(command(*arguments, home=home), stdout=subprocess.DEVNULL)
        while process.poll() is None and not (home / folder).exists():
            time.sleep(0.001)
        time.sleep(rng.uniform(0, 0.004))
        process.kill()
        killed += process.wait() == -signal.SIGKILL
    run(*arguments, home=home)
    assert killed >= len(steps)
    assert len(Releases(Workspace.at(home), "zh").versions()) == 1
    calm, disturbed = current(tmp_path / "calm"), current(home)
    assert disturbed.manifest["funnel"] == calm.manifest["funnel"]
    for name in ("lexicon.csv", "weights.parquet"):
        assert (disturbed.folder / name).read_bytes() == (calm.folder / name).read_bytes()


def test_a_crash_between_the_release_and_its_pointer_is_made_good(workspace, monkeypatch):
    add_generated(workspace)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Releases, "write_pointer", lambda *_: 1 / 0)
        publish(workspace, **MLRW)
    assert publish(workspace, **MLRW).status == "current"
    assert len(Releases(workspace, "zh").versions()) == 1


def test_commands_at_once_on_one_workspace(tmp_path):
    home, files = tmp_path / "home", [posts_file(tmp_path, seed, 400) for seed in range(4)]
    method = ("--method", "mlrw")
    run("build", files[0], *method, home=home)
    jobs = [("build", file, *method) for file in files[1:]] + [
        ("ingest", *files),
        ("build", "--to", "2024-03-01", *method),
    ]
    processes = [subprocess.Popen(command(*job, home=home), stdout=subprocess.DEVNULL) for job in jobs]
    while any(process.poll() is None for process in processes):
        assert current(home).score("分手")["emotion"].item() == "sadness"
        time.sleep(0.1)
    assert [process.returncode for process in processes] == [0] * 5
    store = Releases(Workspace.at(home), "zh")
    revisions = [store.manifest(version)["inputs"]["corpus_revision"] for version in store.pointer().history]
    assert revisions == sorted(revisions)
    run("build", *method, home=home)
    run("build", *files, *method, home=tmp_path / "calm")
    assert current(home).table == current(tmp_path / "calm").table


def test_a_write_that_finds_no_room_names_the_file_and_leaves_the_release(workspace):
    add_generated(workspace)
    before = publish(workspace, **MLRW).path

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    message = refusal("build", home=workspace.home, preexec_fn=limit_file_size)
    assert str(workspace.home) in message and "run it again" in message
    assert current(workspace.home).folder == Path(before)
    assert not list(workspace.home.rglob(f"{storage.TEMPORARY_PREFIX}*"))
    assert publish(workspace, force=True).status == "current"


def test_a_read_only_folder_is_named(workspace):
    add_generated(workspace)
    before = publish(workspace, **MLRW).path
    # Root may write anywhere, unless it gives that up.
    as_user = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    (workspace.releases / "zh").chmod(0o555)
    done = subprocess.run(
        [*as_user, *command("build", home=workspace.home)], capture_output=True, text=True, check=False
    )
    (workspace.releases / "zh").chmod(0o755)
    (message,) = done.stderr.splitlines()
    assert str(workspace.releases / "zh") in message and "give this user access" in message
    assert current(workspace.home).folder == Path(before)


def test_a_truncated_slice_is_named_by_build_and_status(workspace):
    add_generated(workspace)
    path = read_manifest(workspace).slices[0].path(workspace)
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(UserError, match="forget --damaged") as caught:
        publish(workspace)
    assert str(path) in describe(caught.value)
    assert str(path) in json.loads(run("status", "--json", home=workspace.home).stdout)["attention"][0]


def test_any_deleted_or_cut_intermediate_file_is_made_again(workspace):
    add_generated(workspace, 300)
    started = build.start_build(workspace, "zh", MLRW)
    build.run_stages(started)
    expected = Lexicon(started.folder("refine")).table
    files = [path for path in workspace.work.glob("*/*/*") if path.is_file()]
    assert len(files) > 15
    for number, path in enumerate(files):
        path.unlink() if number % 2 else path.write_bytes(path.read_bytes()[:10])
    assert (
        Lexicon(Path(build.run_build(build.resume_build(workspace, started.plan.id)).path)).table == expected
    )


def test_an_input_edited_in_mid_build_stops_it(workspace, tmp_path):
    add_generated(workspace)
    seeds = write_csv(tmp_path / "seeds.csv", ["高兴", "happiness"], [("悲伤", "sadness")])
    plan_id = build.start_build(workspace, "zh", {"seeds": seeds}).plan.id
    seeds.write_text("高兴,fear\n", "utf-8")
    with pytest.raises(UserError, match="changed while the build was running"):
        build.run_build(build.resume_build(workspace, plan_id))


def test_many_nights_leave_few_files_and_cut_no_post_twice(workspace, monkeypatch):
    """`benchmarks/year.py` runs all 365; here enough to compact the corpus several times."""
    cut, original = [], segment.Pieces.of
    monkeypatch.setattr(
        segment.Pieces, "of", lambda posts, *rest: cut.append(len(posts)) or original(posts, *rest)
    )
    counts = []
    for night in range(45):
        add(
            workspace,
            [text for text, _ in generated_posts(10, night)],
            day=f"2024-{1 + night // 28:02}-{1 + night % 28:02}",
        )
        posts = built(workspace, **MLRW).manifest["funnel"]["posts"]
        counts.append(
            sum(
                path.is_file()
                for folder in ("tokens", "marks", "aggregate", "walk")
                for path in (workspace.work / folder).rglob("*")
            )
        )
    assert sum(cut) == posts
    assert max(counts[30:]) <= max(counts[:15])
    assert len(Releases(workspace, "zh").versions()) == 45


def test_forgotten_posts_leave_the_intermediate_files_and_the_next_build(workspace):
    add_generated(workspace)
    add(workspace, [f"榴莲，{number}[哈哈]" for number in range(20)], name="other.csv")
    assert "榴莲" in built(workspace, **MLRW)
    run("forget", "--source", "other.csv", home=workspace.home)
    assert not list(workspace.work.glob("aggregate/*/")) and len(list(workspace.work.glob("tokens/*/"))) == 1
    assert "榴莲" not in built(workspace, **MLRW)


def test_forgotten_text_leaves_an_interrupted_builds_files(workspace):
    add_generated(workspace)
    add(workspace, [f"榴莲，{topic}[哈哈]" for topic in "甲乙丙丁戊己庚辛壬癸子丑"], name="other.csv")
    interrupted = build.start_build(workspace, "zh", MLRW)
    build.run_stages(interrupted, "aggregate")
    tokens = next(workspace.work.glob("tokens/*/"))
    for folder in (interrupted.folder("aggregate"), tokens):  # as a kill in mid-write leaves them
        shutil.copytree(folder, folder.with_name(f"{storage.TEMPORARY_PREFIX}0123-{folder.name}"))

    def holders():
        vocabularies = workspace.work.rglob("*-vocabulary.arrow")
        return [path for path in vocabularies if "榴莲" in feather.read_table(path)["token"].to_pylist()]

    assert len(holders()) >= 3
    run("forget", "--source", "other.csv", home=workspace.home)
    assert holders() == [] and not list(workspace.work.rglob(f"{storage.TEMPORARY_PREFIX}*"))
