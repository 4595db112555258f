import gzip

import fsspec
import pytest
from fsspec.implementations.memory import MemoryFileSystem

from emolex_tasks.common.addresses import Unreachable, locate
from emolex_tasks.common.errors import UserError
from emolex_tasks.sources.files.opening import expand
from emolex_tasks.sources.files.tables import read_texts


@pytest.fixture
def bucket():
    store = fsspec.filesystem("memory")
    store.pipe(
        {"/b/a.csv": b"text\none\n", "/b/in/c.csv.gz": gzip.compress(b"text\ntwo\n"), "/b/x.jpg": b"x"}
    )
    yield "memory://b"
    store.rm("/b", recursive=True)


def texts_at(*addresses):
    return [text for path in expand(addresses) for _, texts in read_texts(path) for text in texts.to_pylist()]


def test_files_folders_and_globs_are_read_at_an_address(bucket):
    assert texts_at(f"{bucket}/a.csv") == texts_at(f"{bucket}/*.csv") == ["one"]
    assert texts_at(bucket) == texts_at(f"{bucket}/", f"{bucket}/**/*.gz") == ["one", "two"]
    with pytest.raises(UserError, match=r"b/none\.csv: no such file"):
        next(read_texts(f"{bucket}/none.csv"))


def test_a_store_that_fails_is_not_the_files_fault(bucket, monkeypatch):
    def fail(*_):
        raise RuntimeError("connection\nreset")

    monkeypatch.setattr(MemoryFileSystem, "get_file", fail)
    with pytest.raises(Unreachable, match=r"b/a\.csv: connection reset"):
        texts_at(bucket)


@pytest.mark.parametrize(
    ("address", "cause"),
    [("memory://me:hunter2@b/a.csv", "must not hold a password"), ("nope://b", "not a kind of address")],
)
def test_a_bad_address_is_refused(address, cause):
    with pytest.raises(UserError, match=cause) as refusal:
        locate(address)
    assert "hunter2" not in str(refusal.value)
