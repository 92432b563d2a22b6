import json
import ssl

import pytest

from sear import Tool
from sear.models import installed
from sear.plugins.registry import Registry


def listed(sear):
    return {
        item["name"]: item for item in map(json.loads, sear("models", "list", "--json").stdout.splitlines())
    }


def test_a_pulled_model_is_listed_becomes_a_tool_and_can_be_removed(sear, host, checkpoint):
    assert not listed(sear)["tiny"]["installed"]
    assert sear("models", "pull", "tiny").exit_code == 0
    assert installed.weights("tiny").read_bytes() == checkpoint
    assert listed(sear)["tiny"]["installed"]
    assert Registry(Tool)["tiny"].scale == 4

    assert "already installed" in sear("models", "pull", "tiny").stdout
    assert len(host.ranges) == 1
    assert sear("models", "remove", "tiny").exit_code == 0
    assert not list(installed.folder().glob("tiny*"))


@pytest.mark.parametrize(
    ("script", "ranges"),
    [
        (["cut", "cut"], [None, "bytes=1000-", "bytes=2000-"]),
        (["cut", "whole"], [None, "bytes=1000-"]),
        (["cut", 503, "redirect"], [None, *["bytes=1000-"] * 3]),
    ],
)
def test_a_cut_connection_resumes(sear, host, checkpoint, script, ranges):
    host.script = list(script)
    assert sear("models", "pull", "tiny").exit_code == 0
    assert host.ranges == ranges
    assert installed.weights("tiny").read_bytes() == checkpoint


def test_a_later_command_resumes_and_meanwhile_nothing_is_installed(sear, host, checkpoint):
    host.script = ["cut", 503, 503, 503]
    run = sear("models", "pull", "tiny")
    assert (run.exit_code, installed.names()) == (1, [])
    assert "again to resume" in run.stderr
    assert sear("models", "pull", "tiny").exit_code == 0
    assert host.ranges[-1] == "bytes=1000-"
    assert installed.weights("tiny").read_bytes() == checkpoint


@pytest.mark.parametrize("checked", [True, False])
def test_the_start_of_another_file_is_not_built_on(sear, host, checkpoint, checked):
    host.amend(**{} if checked else {"sha256": None, "size": None})
    host.body, host.script = bytes(len(checkpoint)), ["cut", 403]
    assert sear("models", "pull", "tiny").exit_code == 1
    host.body = checkpoint
    assert sear("models", "pull", "tiny").exit_code == 0
    assert installed.weights("tiny").read_bytes() == checkpoint


@pytest.mark.parametrize(
    ("fields", "script", "body", "cause"),
    [
        ({"sha256": "0" * 64}, [], None, "checksum"),
        ({}, [403], None, "403"),
        ({"size": 10}, [], None, "larger than"),
        ({"sha256": None, "size": None}, [], b"<html>Sign in</html>", "no PyTorch or safetensors"),
        ({"sha256": None, "architecture": "SwinIR"}, [], None, "not SwinIR"),
    ],
)
def test_a_bad_download_is_refused_once_and_leaves_nothing(sear, host, fields, script, body, cause):
    host.amend(**fields)
    host.script, host.body = list(script), body or host.body
    run = sear("models", "pull", "tiny", "--json")
    item = json.loads(run.stdout)
    assert (run.exit_code, item["status"], len(host.ranges)) == (1, "failed", 1)
    assert cause in item["error"]
    assert host.url in item["error"]
    assert not list(installed.folder().glob("tiny*"))


def test_a_non_commercial_licence_is_named_before_the_download(sear, host):
    host.amend(licence="Strict-1.0", non_commercial=True)
    first, *rest = sear("models", "pull", "tiny").stderr.splitlines()
    assert "Strict-1.0 (non-commercial" in first
    assert rest[-1].endswith(" MB")


def test_damaged_weights_are_fetched_again(sear, host, checkpoint):
    sear("models", "pull", "tiny")
    installed.weights("tiny").write_bytes(bytes(len(checkpoint)))
    assert sear("models", "pull", "tiny").exit_code == 0
    assert installed.weights("tiny").read_bytes() == checkpoint


def test_a_copy_or_a_mirror_can_stand_in_but_is_checked(sear, host, checkpoint, tmp_path, monkeypatch):
    (copy := tmp_path / "copy").write_bytes(checkpoint[:-1])
    assert "checksum" in sear("models", "pull", "tiny", "--from", copy).stderr
    copy.write_bytes(checkpoint)
    assert sear("models", "pull", "tiny", "--from", copy).exit_code == 0
    assert host.ranges == []

    monkeypatch.setenv("HF_ENDPOINT", host.url)
    host.script = [403]
    assert f"{host.url}/xswu/HPSv2" in sear("models", "pull", "hpsv2").stderr


@pytest.mark.parametrize("host", ["https"], indirect=True)
def test_the_systems_certificates_are_trusted_and_no_others(sear, host, monkeypatch):
    def system_store(protocol):
        host.authority.configure_trust(context := ssl.SSLContext(protocol))
        return context

    refused = sear("models", "pull", "tiny")
    assert (refused.exit_code, host.ranges) == (1, [])
    assert "does not trust the server's certificate" in refused.stderr
    monkeypatch.setattr("truststore.SSLContext", system_store)
    assert sear("models", "pull", "tiny").exit_code == 0


def test_two_commands_do_not_write_one_model(sear, host):
    with installed.changing("tiny"):
        assert "another command" in sear("models", "pull", "tiny").stderr


def test_wrong_usage_and_missing_packages_download_nothing(sear, host):
    run = sear("models", "pull", "tiny", "drunet-colour")
    assert run.exit_code == 2
    assert "did you mean drunet-color" in run.stderr
    assert sear("models", "remove", "../settings").exit_code == 2
    host.amend(package="absent_arches")
    assert "pip install absent_arches" in sear("models", "pull", "tiny").stderr
    assert host.ranges == []
