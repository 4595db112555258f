"""Airflow's own folder in a workspace: its configuration and secrets, which only their owner may read."""

import base64
import configparser
import io
import json
import os
import secrets
import sys
import urllib.request
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from emolex_tasks import resources
from emolex_tasks.common import storage
from emolex_tasks.config.workspace import Workspace

USER = "admin"
AIRFLOW = (sys.executable, "-P", "-m", "airflow")

Sections = dict[str, dict[str, Any]]


@dataclass(frozen=True)
class AirflowHome:
    workspace: Workspace

    @property
    def folder(self) -> Path:
        return self.workspace.airflow

    @property
    def logs(self) -> Path:
        return self.folder / "logs"

    @property
    def password_file(self) -> Path:
        return self.folder / "secrets" / "password"

    def secret(self, name: str) -> str:
        """Made on first use."""
        path = self.folder / "secrets" / name
        if not path.exists():
            is_key = name.endswith("key")  # Fernet wants exactly this form
            key = base64.urlsafe_b64encode(secrets.token_bytes(32)).decode()
            self.write_private(path, f"{key if is_key else secrets.token_hex(16)}\n")
        return path.read_text("utf-8").strip()

    def write_private(self, path: Path, text: str) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        self.folder.chmod(0o700)
        with storage.atomic(path) as temporary:
            temporary.touch(0o600)
            temporary.write_text(text, encoding="utf-8")

    def url(self) -> str:
        config = configparser.ConfigParser()
        config.read(self.folder / "airflow.cfg", encoding="utf-8")
        return config["api"]["base_url"]

    def environment(self) -> dict[str, str]:
        """Without the settings of any other Airflow on this machine, which would override ours."""
        others = ("AIRFLOW__", "AIRFLOW_CONFIG")
        kept = {name: value for name, value in os.environ.items() if not name.startswith(others)}
        own = {"AIRFLOW_HOME": str(self.folder), "EMOLEX_HOME": str(self.workspace.home), "PYTHONUTF8": "1"}
        return kept | own | _proxy_variables()

    def configure(self, port: int, topology: Sections) -> None:
        """Write airflow.cfg: what every emolex Airflow needs, and then what `topology` adds."""
        passwords = self.folder / "secrets" / "passwords.json"
        self.write_private(passwords, json.dumps({USER: self.secret(self.password_file.name)}))
        common: Sections = {
            "core": {
                "dags_folder": resources.DAGS,
                "plugins_folder": resources.PLUGINS,
                "load_examples": False,
                "dags_are_paused_at_creation": False,
                # So that a bare date given to `airflow backfill create` is a local day.
                "default_timezone": self.workspace.settings.timezone,
                "hostname_callable": "socket.gethostname",
                "fernet_key": self.secret("fernet-key"),
                "simple_auth_manager_users": f"{USER}:admin",
                "simple_auth_manager_passwords_file": passwords,
                "min_serialized_dag_update_interval": 0,
            },
            "api": {
                "host": "127.0.0.1",
                "port": port,
                "base_url": f"http://127.0.0.1:{port}",
                "instance_name": "emolex",
                "secret_key": self.secret("api-key"),
            },
            "api_auth": {"jwt_secret": self.secret("jwt-key") + self.secret("jwt-second-key")},
            "logging": {"colored_console_log": False, "namespace_levels": "http.access=WARNING"},
            "dag_processor": {"parsing_processes": 1, "min_file_process_interval": 60},
            "workers": {
                "execution_api_timeout": 60,
                "execution_api_retries": 7,
                # A task's end often goes unnoticed until the next heartbeat.
                "min_heartbeat_interval": 1,
                "max_failed_heartbeats": 120,
            },
            "scheduler": {
                "scheduler_idle_sleep_time": 0.3,
                # Take over the tasks of a dead scheduler or worker in seconds, not in five minutes.
                "scheduler_health_check_threshold": 20,
                "orphaned_tasks_check_interval": 5,
                "task_instance_heartbeat_timeout": 120,
            },
        }
        config = configparser.ConfigParser()
        for sections in (common, topology):
            for name, options in sections.items():
                config.read_dict(
                    {name: {key: str(value).replace("%", "%%") for key, value in options.items()}}
                )
        config.write(text := io.StringIO())
        self.write_private(
            self.folder / "airflow.cfg", f"# Written by emolex at each start.\n{text.getvalue()}"
        )


def _proxy_variables() -> dict[str, str]:
    """Keeps the calls between Airflow's components away from any proxy.

    Once `no_proxy` is set, Python no longer asks macOS for the system's proxies, so those are passed on too.
    """
    proxies = urllib.request.getproxies()
    direct = ",".join(filter(None, (proxies.pop("no", None), "127.0.0.1")))
    variables = {f"{scheme}_proxy": address for scheme, address in proxies.items()}
    return variables | {"no_proxy": direct, "NO_PROXY": direct} if proxies else {}
