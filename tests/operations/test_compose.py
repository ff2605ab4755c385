"""docker-compose.yml as Compose reads it. Nothing here needs a Docker engine."""

import os
import subprocess

import pytest
import yaml

from tests.conftest import ROOT
from tests.operations.cluster import find_program

REQUIRED_VARIABLES = {
    "DATABASE_PASSWORD": "one",
    "BROKER_PASSWORD": "two",
    "PUBLIC_URL": "https://surefix.example",
}


@pytest.fixture
def config(tmp_path):
    def run_compose_config(variables):
        (tmp_path / ".env").write_text("".join(f"{name}={value}\n" for name, value in variables.items()))
        command = [find_program("docker-compose"), "--env-file", tmp_path / ".env", "config"]
        environment = {"PATH": os.environ["PATH"]}
        return subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)

    return run_compose_config


@pytest.mark.parametrize("missing", REQUIRED_VARIABLES)
def test_no_password_or_address_has_a_default(config, missing):
    done = config(REQUIRED_VARIABLES | {missing: ""})
    assert (done.returncode != 0, "set it in .env" in done.stderr) == (True, True)


def test_only_tls_is_published_and_every_service_is_checked(config):
    done = config(REQUIRED_VARIABLES)
    assert done.returncode == 0, done.stderr
    services, dockerfile = yaml.safe_load(done.stdout)["services"], (ROOT / "Dockerfile").read_text()
    assert [name for name, service in services.items() if "ports" in service] == ["balancer"]
    assert [name for name, service in services.items() if "healthcheck" not in service] == ["api"]
    assert "\nHEALTHCHECK " in dockerfile and "\nUSER 10001\n" in dockerfile
    assert services["api"]["environment"]["SUREFIX_TLS"] == "on"
    assert all(services[name]["deploy"]["replicas"] > 1 for name in ("api", "worker"))


def test_haproxy_accepts_its_configuration():
    subprocess.run([find_program("haproxy"), "-c", "-f", ROOT / "deploy/haproxy.cfg"], check=True)
