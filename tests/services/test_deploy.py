"""What can be checked of the deployment's files without a Docker engine."""

import json
import os
import re
import subprocess
import sys
import tomllib
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

import pytest
from qdrant_client.common.version_check import is_compatible

from blankverse.cli import main
from blankverse_services.config import Config

ROOT = Path(__file__).parents[2]


def check(*command):
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def services(tool):
    files = ["-f", "docker-compose.yml", "-f", "deploy/compose.gpu.yml"]
    config = check(
        tool("docker-compose"), *files, "--profile", "train", "config", "--format", "json"
    )
    return json.loads(config)["services"]


def test_only_the_doors_are_published_and_on_loopback(services):
    ports = {name: service["ports"] for name, service in services.items() if "ports" in service}
    assert ports.keys() == {"gateway", "prometheus", "grafana"}
    assert {port["host_ip"] for each in ports.values() for port in each} == {"127.0.0.1"}
    assert services["encoder"]["deploy"]["resources"]["reservations"]["devices"]


def test_images_are_pinned_checked_and_not_root(services):
    for service in services.values():
        assert ("healthcheck" in service) == ("restart" in service)
        if "build" not in service:
            assert re.search(r":v?\d+\.\d+\.\d+", service["image"])
            assert service["user"] not in ("root", "0")
    server = re.search(r":v([\d.]+)", services["qdrant"]["image"])[1]
    assert is_compatible(version("qdrant-client"), server)


def test_every_path_stage_extra_setting_and_command_exists(services):
    dockerfile = (ROOT / "deploy/Dockerfile").read_text()
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"][
        "optional-dependencies"
    ]
    for sources in re.findall(r"^COPY ([^-].*) \S+$", dockerfile, re.MULTILINE):
        assert all((ROOT / source).exists() for source in sources.split())
    for name, service in services.items():
        for volume in service.get("volumes", []):
            if volume["type"] == "bind" and volume["target"] != "/catalogue":
                assert Path(volume["source"]).exists()
        if "build" not in service:
            continue
        stage = dockerfile.split(f" AS {service['build']['target']}\n")[1].split("FROM ")[0]
        assert ("model_store/english" in stage) == (name in ("featurizer", "publish", "train"))
        assert "USER 10001" in stage
        assert service["build"]["args"]["EXTRA"] in extras
        settings = {k: v for k, v in service.get("environment", {}).items() if "BLANKVERSE" in k}
        assert {k.removeprefix("BLANKVERSE_").lower() for k in settings} <= {
            *Config.__struct_fields__
        }
        Config.from_environment(settings)
        program, first, *_ = service["command"]
        if program == "blankverse":
            with pytest.raises(SystemExit, match="0"):
                main([*service["command"][1:], "--help"])
        else:
            assert (ROOT / first.lstrip("/")).exists()
        if "healthcheck" in service:
            *_, module, probed = service["healthcheck"]["test"]
            assert (bool(find_spec(module)), probed) == (True, name)


def test_only_the_gpu_override_takes_cuda(tool, services):
    command = [tool("docker-compose"), "--profile", "train", "config", "--format", "json"]
    plain = json.loads(check(*command))["services"]
    assert "whl/cpu" in re.search("ARG TORCH_INDEX=.*", (ROOT / "deploy/Dockerfile").read_text())[0]
    for name in ("encoder", "train"):
        assert "TORCH_INDEX" not in plain[name]["build"]["args"]
        assert services[name]["build"]["args"]["TORCH_INDEX"] == ""


def test_an_extras_requirements_are_listed_without_the_source():
    found = {
        extra: {re.match(r"[\w-]+", row)[0] for row in rows.splitlines()}
        for extra in ("client", "gateway", "encoder")
        for rows in [check(sys.executable, "deploy/requirements.py", extra)]
    }
    assert {"numpy", "grpcio"} <= found["client"] < found["gateway"]
    assert {"starlette", "celery"} <= found["gateway"]
    assert [extra for extra, names in found.items() if {"torch", "blankverse"} & names] == [
        "encoder"
    ]


def test_the_dockerfile_passes_hadolint(tool):
    assert check(tool("hadolint"), "deploy/Dockerfile") == ""


def test_prometheus_accepts_its_config_and_the_alerts_fire_when_they_should(tool):
    assert "SUCCESS" in check(
        tool("promtool"), "check", "config", "deploy/prometheus/prometheus.yml"
    )
    assert "SUCCESS" in check(
        tool("promtool"), "test", "rules", "deploy/prometheus/alerts_test.yml"
    )


def test_the_stubs_are_those_of_the_protos(tmp_path):
    environment = os.environ | {"BIN": str(Path(sys.executable).parent)}
    subprocess.run(["protos/generate.sh", tmp_path], cwd=ROOT, env=environment, check=True)
    stubs = [*tmp_path.rglob("*_pb2*"), *tmp_path.rglob("openapi.json")]
    assert len(stubs) == 9
    for stub in stubs:
        assert stub.read_text() == (ROOT / stub.relative_to(tmp_path)).read_text(), "make protos"


def test_every_field_of_the_api_has_a_comment():
    lines = (ROOT / "protos/blankverse/v1/blankverse.proto").read_text().splitlines()
    declared = [
        n for n, line in enumerate(lines) if re.search(r"= \d+;|^\s*(rpc|message|enum) ", line)
    ]
    assert [lines[n] for n in declared if not lines[n - 1].lstrip().startswith("//")] == []
    assert len(declared) > 50
