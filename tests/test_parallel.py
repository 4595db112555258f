import operator
import subprocess
import sys
from types import SimpleNamespace

import psutil
import pytest

from emolex_tasks.common import parallel

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("platform", ["linux", "darwin"])
def test_results_come_in_order_from_either_kind_of_pool(platform, monkeypatch, capfd):
    monkeypatch.setattr(parallel, "sys", SimpleNamespace(platform=platform))
    assert list(parallel.starmap(operator.mul, ((n, 2) for n in range(20)), 2)) == list(range(0, 40, 2))
    assert "Traceback" not in capfd.readouterr().err


def test_workers_end_with_a_killed_parent():
    program = (
        "import time; from emolex_tasks.common import parallel\n"
        "for _ in parallel.starmap(time.sleep, [(0,), (600,), (600,)], 2): print(flush=True)"
    )
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE) as parent:
        parent.stdout.readline()
        assert len(psutil.Process(parent.pid).children()) == 2
        parent.kill()
        assert parent.communicate(timeout=60)[0] == b""  # the pipe closes only when the workers have gone
