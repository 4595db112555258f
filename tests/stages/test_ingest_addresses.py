"""Files, the inbox and the archive in a real S3-compatible store."""

from datetime import date

import pytest

from emolex_tasks.common.addresses import locate
from emolex_tasks.common.errors import UserError
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.stages.ingest.files import ingest_night, queue_files
from emolex_tasks.stages.ingest.forget import Selection, forget
from emolex_tasks.stages.status import status
from tests.support.building import run

pytest_plugins = ["tests.support.object_storage"]
pytestmark = pytest.mark.slow


def put(address, text):
    locate(address).write_bytes(text.encode())
    return address


def reading(workspace, **folders):
    workspace.create().settings_file.write_text("".join(f'{name} = "{at}"\n' for name, at in folders.items()))
    return Workspace.at(workspace.home)


def test_addresses_are_imported_queued_and_forgotten(workspace, bucket):
    put(f"{bucket}/jan/posts.txt", "一月")
    february = put(f"{bucket}/feb/posts.txt", "二月")
    assert "stored 2" in run("ingest", f"{bucket}/*/posts.txt", home=workspace.home).stdout
    queue_files(workspace, [put(f"{bucket}/more.txt", "更多")])
    assert ingest_night(workspace).stored == 1
    with pytest.raises(UserError, match=february):
        forget(workspace, Selection(["posts.txt"]))
    assert forget(workspace, Selection([february])).posts == 1


def test_a_night_reads_a_remote_inbox_and_archive(workspace, bucket):
    workspace = reading(workspace, inbox=f"{bucket}/in", archive=f"{bucket}/days/")
    assert ingest_night(workspace).files == 0
    put(f"{bucket}/in/a.txt", "一")
    empty = put(f"{bucket}/in/deep/b.csv", "text,date\n")
    put(f"{bucket}/days/2020/02/09/part-0.txt", "九")
    put(f"{bucket}/days/20200211.txt", "十一")
    days = date(2020, 2, 9), date(2020, 2, 10)
    night = ingest_night(workspace, *days)
    assert (night.stored, night.days_without_file) == (2, [days[1]])
    assert [file.file for file in status(workspace).set_aside] == [empty]
    assert ingest_night(workspace, *days).files == 0

    put(f"{bucket}/in/a.txt", "二")  # the same size, perhaps in the same second
    locate(empty).unlink()
    night = ingest_night(workspace, *days)
    assert (night.stored, night.still_set_aside) == (1, [])


def test_a_mistyped_inbox_is_not_taken_for_an_empty_one(workspace, bucket):
    for inbox in (f"{bucket}-typo/in", workspace.home.parent / "typo"):
        with pytest.raises(UserError, match=r"typo/? does not exist"):
            ingest_night(reading(workspace, inbox=inbox))
