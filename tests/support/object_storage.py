"""A real S3-compatible server, SeaweedFS, on loopback. PYTEST_DONT_REWRITE

pytest_plugins = ["tests.support.object_storage"]
def test_something(bucket): ...     # "s3://<an empty bucket>", with the environment set
"""

import json
import os
import shutil
import socket
import tempfile
import uuid
from contextlib import contextmanager
from pathlib import Path

import pytest
import s3fs

from tests.support.servers import free_ports, installed, serving

KEY, SECRET = "key-for-tests", "s3cret-for-tests"


def environment(endpoint):
    """Everything is explicit, so that no client looks for credentials or a server elsewhere."""
    return {
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_ENDPOINT_URL_S3": endpoint,
        "AWS_ACCESS_KEY_ID": KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "no_proxy": "127.0.0.1",
    }


def _client(endpoint):
    return s3fs.S3FileSystem(key=KEY, secret=SECRET, endpoint_url=endpoint, skip_instance_cache=True)


def new_bucket(endpoint):
    name = f"bucket-{uuid.uuid4().hex[:8]}"
    _client(endpoint).mkdir(name)
    return f"s3://{name}"


@contextmanager
def seaweedfs():
    """Yields the endpoint."""
    weed = installed(shutil.which("weed"), "SeaweedFS")
    listeners = [
        f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
    ]
    ports = dict(zip(listeners, free_ports(len(listeners)), strict=True))
    endpoint = f"http://127.0.0.1:{ports['s3.port']}"
    user = {"name": "tests", "credentials": [{"accessKey": KEY, "secretKey": SECRET}], "actions": ["Admin"]}

    def answers():
        socket.create_connection(("127.0.0.1", ports["s3.port"])).close()
        with pytest.MonkeyPatch.context() as patch:
            for name, value in environment(endpoint).items():
                patch.setenv(name, value)
            _client(endpoint).pipe(f"{new_bucket(endpoint)}/ready", b"ready")

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "s3.json").write_text(json.dumps({"identities": [user]}))
        options = ports | {
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "dir": folder,
            "master.telemetry": "false",
            "master.peers": "none",
            "master.volumeSizeLimitMB": 1000,
            "volume.max": 2000,  # each bucket takes several
            "volume.minFreeSpace": 0,
            "filer.localSocket": folder / "filer.sock",
            "s3.localSocket": folder / "s3.sock",
            "s3.config": folder / "s3.json",
            "s3.port.iceberg": 0,
        }
        with serving([weed, "server", "-s3", *(f"-{k}={v}" for k, v in options.items())], folder, answers):
            yield endpoint


@pytest.fixture(scope="session")
def s3_endpoint():
    with seaweedfs() as endpoint:
        yield endpoint


@pytest.fixture
def bucket(s3_endpoint, monkeypatch):
    for name, value in environment(s3_endpoint).items():
        monkeypatch.setenv(name, value)
    s3fs.S3FileSystem.clear_instance_cache()  # a client keeps the environment that it was made in
    yield new_bucket(s3_endpoint)
    s3fs.S3FileSystem.clear_instance_cache()
