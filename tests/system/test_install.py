"""The packages and `cmake --install`, used away from the checkout, and the command line's helps."""

import re
import shutil
import socket
import subprocess
import uuid
from pathlib import Path

import pytest

import controller as controller_module
from controller import PATIENCE_S, SUNWARD, Controller
from lab import Lab, finish, run, submit_script

BUILD = Path(SUNWARD).parent


def sunward(*arguments, status=0, **options):
    result = subprocess.run([SUNWARD, *map(str, arguments)], capture_output=True, text=True,
                            **options)
    assert result.returncode == status, result.stderr
    return result


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    """Each package's file, by name."""
    directory = tmp_path_factory.mktemp("packages")
    run("cpack", "-B", directory, "-D", "CPACK_DEBIAN_COMPRESSION_TYPE=zstd", cwd=BUILD)
    return {path.name.split("_")[0]: path for path in directory.glob("*.deb")}


@pytest.fixture(scope="module")
def unpacked(packages, tmp_path_factory):
    root = tmp_path_factory.mktemp("root")
    for package in packages.values():
        run("dpkg-deb", "--extract", package, root)
    return root


def test_packages_depend_on_what_they_link(packages, unpacked):
    assert packages.keys() == {"sunward", "sunward-agent"}
    for name, package in packages.items():
        programs = [unpacked / "usr/bin" / name, *unpacked.glob(f"usr/lib/{name}/*.so")]
        depends = set(re.findall(r"(?:^|, )([^ ,\n]+)", run("dpkg-deb", "-f", package, "Depends")))
        for library in re.findall(r"NEEDED +(\S+)", run("objdump", "-p", *programs)):
            owners = set(re.findall(r"^[^:]+", run("dpkg", "-S", f"*/{library}"), re.MULTILINE))
            assert owners & depends, library
        assert any(item.startswith("postgresql") for item in depends) == (name == "sunward")
        assert any(item.startswith(("libvirt", "libpq")) for item in depends) == (name == "sunward")


@pytest.mark.parametrize("command", ["jobs", "simulate", "what-if", "serve"])
def test_clients_and_replays_load_none_of_the_controller_s_libraries(command):
    loaded = sunward(command, "--help", env={"LD_DEBUG": "files"}).stderr
    assert bool(re.search("libvirt|libpq|libmicrohttpd|liblapack", loaded)) == (command == "serve")


def test_installed_copies_run_a_job_in_a_real_guest(unpacked, tmp_path, monkeypatch):
    run("cmake", "--install", BUILD, "--prefix", tmp_path / "prefix")
    monkeypatch.chdir(tmp_path)
    with Lab(1) as lab:
        for prefix in (unpacked / "usr", tmp_path / "prefix"):
            monkeypatch.setattr(controller_module, "SUNWARD", str(prefix / "bin/sunward"))
            with Controller(tmp_path / f"from-{prefix.name}", lab.config()) as controller:
                assert "connected" in controller.cli("check").stdout
                job = finish(controller, submit_script(controller, "echo $((6 * 7))"))
                assert (job["state"], job["stdout"]) == ("succeeded", "42\n")
                assert "carbon" in controller.cli(
                    "simulate", prefix / "share/sunward/examples/three-sites.yaml").stdout.lower()


@pytest.mark.parametrize("name", ["sunward", "sunward-agent"])
def test_units_are_valid_and_hardened(unpacked, tmp_path, name):
    text = (unpacked / f"usr/lib/systemd/system/{name}.service").read_text()
    assert f"ExecStart=/usr/bin/{name} " in text
    unit = tmp_path / f"{name}.service"
    unit.write_text(text.replace("=/usr/bin/", f"={unpacked}/usr/bin/"))
    verdict = subprocess.run(["systemd-analyze", "verify", "--man=no", unit], capture_output=True,
                             text=True)
    assert verdict.returncode == 0 and unit.name not in verdict.stderr, verdict.stderr
    run("systemd-analyze", "security", "--offline=true", "--threshold=30", unit)  # 3.0 of 10


def test_the_service_manager_hears_when_it_serves(start_controller, monkeypatch):
    name = f"sunward-{uuid.uuid4()}"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(f"\0{name}")
        manager.settimeout(PATIENCE_S)
        monkeypatch.setenv("NOTIFY_SOCKET", f"@{name}")
        start_controller()
        assert manager.recv(64) == b"READY=1"


def test_each_command_has_a_manual_page_with_its_options(unpacked):
    commands = re.findall(r"^([a-z-]+)  ", sunward("--help").stdout, re.MULTILINE)
    assert {"serve", "submit", "simulate"} < set(commands)
    for command in commands:
        page = subprocess.run(
            ["groff", "-man", "-ww", "-Kutf8", "-Tascii", "-P-cbou",
             unpacked / f"usr/share/man/man1/sunward-{command}.1"], capture_output=True, text=True)
        assert page.stderr == ""
        usage = sunward(command, "--help").stdout
        for option in re.findall(r"^  (--[a-z-]+)", usage, re.MULTILINE):
            assert option in page.stdout


@pytest.mark.parametrize("line, completion", [
    ("sunward subm", "submit"), ("sunward submit --dea", "--deadline"),
    ("sunward token rev", "revoke"), ("sunward-agent pro", "probe")])
def test_bash_completes(unpacked, line, completion):
    script = ('. "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1));'
              '_sunward "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}"')
    assert run("bash", "-c", script, unpacked / "usr/share/bash-completion/completions/sunward",
               *line.split(), env={"PATH": f"{unpacked}/usr/bin:/usr/bin"}) == f"{completion}\n"


@pytest.mark.parametrize("arguments, guess", [
    (["sumbit"], "submit"), (["submit", "--runtime=1", "--dedline", "+1h"], "--deadline")])
def test_a_typo_gets_a_suggestion(arguments, guess):
    assert f'did you mean "{guess}"?' in sunward(*arguments, status=2).stderr


def test_a_word_that_is_near_nothing_gets_none():
    assert "did you mean" not in sunward("frobnicate", status=2).stderr


def test_the_starter_is_valid_and_never_overwrites(tmp_path):
    sunward("init", cwd=tmp_path)
    path = tmp_path / "fleet.yaml"
    assert "8 host(s) at 2 site(s)" in sunward("validate", path).stdout
    path.write_text(path.read_text().replace("default_slack_s", "default_slack"))
    assert "exists" in sunward("init", path, status=2).stderr
    assert re.search(r'fleet.yaml:10: policy.default_slack: .*did you mean "default_slack_s"',
                     sunward("validate", path, status=2).stderr)


def test_validate_reads_a_scenario_s_workload(tmp_path):
    shutil.copytree(controller_module.ROOT / "deploy/examples", tmp_path, dirs_exist_ok=True)
    sunward("validate", "--scenario", tmp_path / "three-sites.yaml")
    (tmp_path / "three-sites.jobs.csv").write_text("nonsense\n1\n")
    assert "three-sites.jobs.csv" in sunward(
        "validate", "--scenario", tmp_path / "three-sites.yaml", status=2).stderr
