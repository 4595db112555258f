"""Publishing to a real S3-compatible server and to a folder, and loading from there."""

import errno
import json
import logging
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import fsspec
import pytest
import s3fs
from fsspec.implementations.dirfs import DirFileSystem
from typer.testing import CliRunner

from emolex_tasks.cli import app
from emolex_tasks.common import addresses, storage
from emolex_tasks.common.errors import UserError
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.lexicon import published
from emolex_tasks.lexicon.lexicon import Lexicon
from emolex_tasks.releases import publishing
from emolex_tasks.releases.publishing import publish_current, unpublished
from emolex_tasks.releases.release_files import write_release_files
from emolex_tasks.releases.store import Releases
from tests.support.object_storage import SECRET
from tests.support.servers import Proxy

pytest_plugins = ["tests.support.object_storage"]
pytestmark = pytest.mark.slow

STORED = Path(__file__).parents[1] / "stored" / "v1"
FIRST, SECOND = "0001-e084908a", "0002-00000000"


@pytest.fixture(scope="module")
def two_releases(tmp_path_factory):
    home = shutil.copytree(STORED, tmp_path_factory.mktemp("releases") / "home")
    second = shutil.copytree(home / "releases/zh" / FIRST, home / "releases/zh" / SECOND)
    manifest = storage.read_json(second / "manifest.json")
    storage.write_json(second / "manifest.json", manifest | {"version": SECOND})
    write_release_files(second, None)
    return home


@pytest.fixture
def publishing_to(two_releases, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    home = shutil.copytree(two_releases, tmp_path / "home")

    def configure(address):
        (home / "emolex.toml").write_text(f"publish_to = {json.dumps(str(address))}\n")
        return Workspace.at(home)

    return configure


@pytest.fixture(params=["s3", "folder"])
def address(request, tmp_path):
    return f"{request.getfixturevalue('bucket')}/emolex" if request.param == "s3" else str(tmp_path / "share")


@pytest.fixture
def proxy(bucket, s3_endpoint, monkeypatch):
    monkeypatch.setattr(s3fs.S3FileSystem, "retries", 1)
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    with Proxy(int(s3_endpoint.rpartition(":")[2])) as proxy:
        for name in ("AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{proxy.port}")
        yield proxy


def loaded(address):
    return Lexicon.load(address).manifest["version"]


def make_second_current(workspace):
    assert publish_current(workspace, "zh")
    Releases(workspace, "zh").make_current(SECOND)


def test_a_service_follows_the_current_release_and_a_rollback(publishing_to, address):
    workspace = publishing_to(address)
    assert unpublished(workspace) == ["zh"]
    assert publish_current(workspace, "zh") == f"{address}/zh"
    assert unpublished(workspace) == []
    texts = ["今天真高兴", "我很伤心"]
    local = Lexicon(Releases(workspace, "zh").current())
    assert Lexicon.load(f"{address}/zh").score(texts).equals(local.score(texts))

    Releases(workspace, "zh").make_current(SECOND)
    assert unpublished(workspace) == ["zh"]
    publish_current(workspace, "zh")
    assert [loaded(address + end) for end in ("", "/zh/", f"/zh/{FIRST}")] == [SECOND, SECOND, FIRST]

    CliRunner().invoke(app, ["rollback", "--home", str(workspace.home)], catch_exceptions=False)
    assert loaded(f"{address}/zh") == FIRST
    assert unpublished(publishing_to(f"{address}/moved")) == ["zh"]


@pytest.mark.filterwarnings("ignore:UPath 'folders'")
def test_a_store_that_needs_its_folders_made(publishing_to, tmp_path):
    class Folders(DirFileSystem):
        protocol = "folders"

        def __init__(self, **_):
            super().__init__(str(tmp_path), fsspec.filesystem("file"))

    fsspec.register_implementation("folders", Folders, clobber=True)
    publish_current(publishing_to("folders:///share/emolex"), "zh")
    assert loaded(tmp_path / "share" / "emolex") == FIRST


def test_nothing_is_published_by_default(two_releases):
    workspace = Workspace.at(two_releases)
    assert (publish_current(workspace, "zh"), unpublished(workspace)) == (None, [])


def test_a_full_store_at_any_file_leaves_the_old_release_current(publishing_to, address, monkeypatch):
    workspace = publishing_to(address)
    make_second_current(workspace)
    files = [file.name for file in Releases(workspace, "zh").current().iterdir()]
    write = publishing._write
    for name in [*sorted(files, key=lambda name: name == published.PACKAGE_FILE), published.POINTER_FILE]:

        def full(target, content, name=name):
            if target.name == name:
                raise OSError(errno.ENOSPC, "No space left on device")
            write(target, content)

        with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
            patch.setattr(publishing, "_write", full)
            publish_current(workspace, "zh")
        assert (loaded(f"{address}/zh"), unpublished(workspace)) == (FIRST, ["zh"])
    publish_current(workspace, "zh")
    assert loaded(f"{address}/zh") == SECOND


def test_a_cut_upload_or_download_is_made_good(publishing_to, bucket, proxy, tmp_path):
    workspace = publishing_to(bucket)
    make_second_current(workspace)
    for step in (lambda: publish_current(workspace, "zh"), lambda: loaded(bucket)):
        proxy.cut_after(40_000)
        with pytest.raises(addresses.Unreachable):
            step()
        assert not list(tmp_path.glob("cache/emolex/releases/*"))
        proxy.mend()
    assert loaded(bucket) == FIRST
    publish_current(workspace, "zh")
    assert loaded(bucket) == SECOND


def test_a_killed_upload_is_finished_by_the_next(publishing_to, bucket, proxy):
    workspace = publishing_to(bucket)
    make_second_current(workspace)
    process = subprocess.Popen([sys.executable, "-m", "emolex_tasks", "publish", "--home", workspace.home])
    proxy.cut_after(40_000, process.kill)
    assert process.wait() < 0
    assert (loaded(bucket), unpublished(workspace)) == (FIRST, ["zh"])
    publish_current(workspace, "zh")
    assert loaded(bucket) == SECOND


def test_a_rollback_during_an_upload_wins(publishing_to, bucket, proxy):
    workspace = publishing_to(bucket)
    make_second_current(workspace)
    rollback = threading.Thread(target=publish_current, args=(workspace, "zh"))

    def roll_back():
        Releases(workspace, "zh").roll_back()
        rollback.start()
        rollback.join(1)  # time enough to overtake the upload, if nothing stopped it

    proxy.cut_after(40_000, roll_back)
    publish_current(workspace, "zh")
    rollback.join()
    assert (loaded(bucket), unpublished(workspace)) == (FIRST, [])


def test_workers_that_start_together_share_one_download(publishing_to, bucket, proxy, tmp_path):
    publish_current(publishing_to(bucket), "zh")
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(loaded, [bucket] * 4)) == [FIRST] * 4
    (copy,) = tmp_path.glob("cache/emolex/releases/*")
    before = proxy.passed
    assert Lexicon.load(bucket).folder == copy
    assert proxy.passed - before < sum(file.stat().st_size for file in copy.iterdir()) / 3


def test_a_damaged_file_is_named_and_publishing_again_replaces_it(publishing_to, bucket):
    workspace = publishing_to(bucket)
    publish_current(workspace, "zh")
    weights = addresses.locate(f"{bucket}/zh/{FIRST}/weights.parquet")
    weights.write_bytes(weights.read_bytes()[::-1])
    with pytest.raises(UserError, match=r"weights\.parquet is damaged"):
        loaded(bucket)
    weights.unlink()
    publish_current(workspace, "zh")
    assert loaded(bucket) == FIRST


def test_wrong_addresses_are_named(publishing_to, bucket):
    with pytest.raises(UserError, match="holds no whole release"):
        loaded(f"{bucket}/nothing")
    workspace = publishing_to("releases")
    with pytest.raises(UserError, match="own releases"):
        publish_current(workspace, "zh")
    assert Releases(workspace, "zh").current().name == FIRST
    addresses.locate(f"{bucket}/zh/current.json").write_text('{"current": "../en"}')
    with pytest.raises(UserError, match="no release that emolex wrote"):
        loaded(bucket)


def test_no_credential_reaches_a_message_a_log_or_a_file(publishing_to, bucket, monkeypatch, caplog):
    caplog.set_level(logging.INFO)
    workspace = publishing_to(bucket)
    make_second_current(workspace)
    files = [*workspace.home.rglob("*"), *addresses.locate(f"{bucket}/zh").rglob("*")]
    written = [file.read_bytes() for file in files if file.is_file()]
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", f"wrong-{SECRET}")
    s3fs.S3FileSystem.clear_instance_cache()
    with pytest.raises((UserError, OSError), match=bucket) as caught:
        publish_current(workspace, "zh")
    assert SECRET not in repr([written, caplog.text, caught.value])
