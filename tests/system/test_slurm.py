"""Slurm sites, against a real slurmctld and two real slurmd. Only energy counters and a node's
frequency driver are stood in for."""

import hashlib
import json
import os
import pwd
import shutil
import subprocess
from pathlib import Path

import pytest

from controller import (SUNWARD, Controller, eventually, seconds_of, simulated_config,
                        simulated_site, time_from_now)
from lab import Lab, await_output, cancel_open_jobs, finish, submit_script
from slurm_lab import ACCOUNT, NODE_CORES, NODES, running_cluster

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="slurmd needs root")

CORE_W = 25
J_PER_KWH = 3.6e6
OUTPUT_LIMIT_BYTES = 16 << 20
HERE = {"sites": ["hpc"]}


def slurm_config(cluster, frequencies_ghz=(2.0,), **settings):
    """A clean cluster, and a dirty and dear simulated site."""
    config = simulated_config()
    config["server_models"]["blade"] = {
        "cores": NODE_CORES, "memory_gib": 4, "frequencies_ghz": list(frequencies_ghz),
        "power_w": [100, 100 + CORE_W * NODE_CORES]}
    slurm = {"user": ACCOUNT, "directory": str(cluster.directory()), "conf": str(cluster.conf),
             "poll_s": 1, **settings}
    hosts = [{"name": "hpc", "model": "blade", "count": NODES, "driver": "slurm", "slurm": slurm}]
    config["sites"] = [{**simulated_site("hpc", 20, 50), "hosts": hosts},
                       simulated_site("south", 800, 3000)]
    return config


def settings_of(config):
    return config["sites"][0]["hosts"][0]["slurm"]


def folders(controller):
    return list(Path(settings_of(controller.config)["directory"]).iterdir())


def slurm_ids(cluster, controller, job_id):
    installation = controller.sql("SELECT id FROM installation")
    return cluster.ids_of(f"sunward-{job_id}-1-{installation[:8]}")


def all_up(controller):
    return all(host["up"] and host["known"] for host in controller.listed("hosts"))


def it_joules(job):
    return round(job["figures"]["it_energy_kwh"] * J_PER_KWH)


def run_seconds(job):
    attempt = job["attempts"][-1]
    return seconds_of(attempt["exited"]) - seconds_of(attempt["started"])


def await_start(controller, job_id):
    eventually(lambda: [attempt for attempt in controller.job(job_id)["attempts"]
                        if attempt["started"]])


@pytest.fixture(scope="module")
def cluster():
    with running_cluster() as started:
        yield started


@pytest.fixture(scope="module")
def gates(cluster):
    """While the file `before` or `after` exists there, sbatch stops at that side of its work.
    While `step` does, srun stops before its own."""
    return cluster.directory()


@pytest.fixture(scope="module")
def running_controller(cluster, gates, tmp_path_factory):
    pause = f"pause() {{ while [ -e {gates}/$1 ]; do touch {gates}/$1.reached; sleep 0.1; done; }}"
    tools = cluster.tools(sbatch=f"""{pause}
        [ -e {gates}/before ] && mv {gates}/before {gates}/first && pause first
        /usr/bin/sbatch "$@" >/dev/null || exit
        pause after""", srun=f"""{pause}
        [ -e {gates}/step ] || exec /usr/bin/srun "$@"
        pause step
        /usr/bin/srun "$@" || {{ touch {gates}/step.failed; exit 1; }}""")
    controller = Controller(tmp_path_factory.mktemp("slurm"),
                            slurm_config(cluster, bin=tools, projects=["physics"]))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CONTROLLER_SECRET", "hunter2")
        patch.setenv("SBATCH_PARTITION", "elsewhere")
        with controller:
            yield controller


@pytest.fixture
def controller(cluster, gates, running_controller):
    eventually(lambda: all_up(running_controller))
    yield running_controller
    for gate in gates.iterdir():
        gate.unlink()
    cluster.empty()
    cancel_open_jobs(running_controller)
    assert folders(running_controller) == []


def test_exit_codes_streams_and_ranks(controller):
    failing = submit_script(controller, "echo out; printf 'a\\0\\377' >&2; sleep 100 & exit 7")
    missing = controller.submit(["no-such=program"], **HERE)
    killed = submit_script(controller, "kill -9 $$", **HERE)
    one_fails = submit_script(controller, "[ $SUNWARD_RANK = 1 ] && exit 5; sleep 100", tasks=2,
                              **HERE)
    ranks = submit_script(controller, "echo $SUNWARD_RANK/$SUNWARD_TASKS $SLURMD_NODENAME",
                          tasks=2, cores_per_task=3, memory_gib=1, **HERE)
    job = finish(controller, failing)
    assert (job["site"], job["state"], job["exit_code"]) == ("hpc", "failed", 7)
    assert job["stdout"] == "out\n"
    assert controller.request("GET", f"/v1/jobs/{failing}/logs?raw=stderr").body == b"a\0\377"
    assert [finish(controller, job_id)["exit_code"] for job_id in (missing, killed, one_fails)] == [
        127, 137, 5]
    assert finish(controller, ranks)["state"] == "succeeded"
    assert [controller.logs(ranks, f"task={rank}")["stdout"] for rank in (0, 1)] == [
        "0/2 n1\n", "1/2 n2\n"]


def test_text_stays_text(cluster, controller):
    trace = cluster.directory() / "trace"
    attack = f"$(touch {trace})`touch {trace}`'; touch {trace} #\"\n#SBATCH --partition=none\n%j\\"
    words = ["", "a b", attack, f"--wrap=touch {trace}", "/*", "ø🌞", "-n", "A=b", "x" * 100_000]
    arguments = controller.submit(["sh", "-c", 'printf "%s\\0" "$@" | sha256sum', "sh", *words],
                                  name=f"--uid=0 | {attack}"[:256])
    names = ["PLAIN", "RANDOM", "OPTIND", "UID", "IFS", "BASH_ENV", "PS4", "SLURM_CONF", "code"]
    value = f"a[$(touch {trace})] {attack}"
    variables = controller.submit(["printenv", "-0", *names], env=dict.fromkeys(names, value))
    script = controller.submit(["script", attack], script=(
        f"#SBATCH --partition=none --output={trace}\nprintf %s \"$1\""))
    expected = hashlib.sha256("".join(word + "\0" for word in words).encode()).hexdigest()
    assert finish(controller, arguments)["stdout"] == f"{expected}  -\n"
    controller.wait(variables)
    printed = controller.request("GET", f"/v1/jobs/{variables}/logs?raw=stdout").body
    assert printed.decode() == (value + "\0") * len(names)
    assert finish(controller, script)["stdout"] == attack
    assert not trace.exists()


def test_a_job_gains_nothing_of_the_controller(cluster, controller):
    readable = cluster.directory() / "readable"
    readable.write_text("not a log")
    linker = submit_script(controller, f"""ln -sf {readable} ../0.stdout; ln -s {readable.parent} d
                                           rm ../0.stderr; mkfifo ../0.stderr""")
    job = finish(controller, submit_script(controller, "id -u; id -G; env"))
    account = pwd.getpwnam(ACCOUNT)
    assert job["stdout"].split()[:2] == [str(account.pw_uid), str(account.pw_gid)]
    assert f"SUNWARD_JOB_ID={job['id']}\n" in job["stdout"]
    assert f"SLURM_JOB_ID={slurm_ids(cluster, controller, job['id'])[0]}\n" in job["stdout"]
    assert "hunter2" not in job["stdout"] and "SBATCH_" not in job["stdout"]
    job = finish(controller, linker)
    assert (job["state"], job["stdout"], job["stderr"]) == ("succeeded", "", "")
    assert readable.exists()


def test_only_listed_projects_share_the_account(controller):
    listed, other = controller.submit(project="physics", **HERE), controller.submit(project="arts")
    reply = controller.request("POST", "/v1/jobs", {"command": ["true"], "runtime_s": 1,
                                                    "project": "arts", **HERE})
    assert "project: hpc is a Slurm cluster, which cannot keep" in reply.json["detail"]
    assert [(job["site"], job["state"]) for job in map(controller.wait, (listed, other))] == [
        ("hpc", "succeeded"), ("south", "succeeded")]


def test_output_past_the_limit(controller):
    job_id = submit_script(controller, "head -c 40M /dev/zero && echo survived >&2")
    assert controller.wait(job_id)["state"] == "succeeded"
    stdout, stderr = (controller.request("GET", f"/v1/jobs/{job_id}/logs?raw={stream}").body
                      for stream in ("stdout", "stderr"))
    assert stdout[OUTPUT_LIMIT_BYTES:] == b"\n[sunward: output past 16 MiB was discarded]\n"
    assert stderr == b"survived\n"


def test_cancels_and_time_limits(cluster, controller):
    script = "echo $$; trap '' TERM; exec sleep 100"
    ours, theirs = submit_script(controller, script), submit_script(controller, script)
    limited = submit_script(controller, script, time_limit_s=2)
    for job_id in (ours, theirs):
        await_output(controller, job_id, "\n")
    controller.cancel(ours)
    cluster.run("scancel", *slurm_ids(cluster, controller, theirs))
    jobs = [finish(controller, job_id) for job_id in (ours, theirs, limited)]
    assert [job["attempts"][0]["outcome"] for job in jobs] == [
        "cancelled", "cancelled", "time_limit"]
    assert "ended as CANCELLED" in jobs[1]["reason"]
    for job in jobs:
        eventually(lambda: not Path("/proc", job["stdout"].strip(), "cwd").exists())


@pytest.mark.parametrize("running_cores", [NODES * NODE_CORES, 1], ids=["running", "pending"])
def test_other_peoples_jobs_send_work_elsewhere(cluster, controller, running_cores):
    def chosen_site():
        quote = controller.change("POST", "/v1/jobs?dry_run=true",
                                  {"command": ["x"], "runtime_s": 7200})
        return quote["chosen"]["site"]

    eventually(lambda: chosen_site() == "hpc")
    cluster.occupy(running_cores)
    if running_cores == 1:
        cluster.occupy(NODES * NODE_CORES)
    eventually(lambda: chosen_site() == "south")


def test_a_full_cluster_is_queued_for_and_waiting_is_not_charged(cluster, controller):
    first = cluster.occupy(NODES * NODE_CORES)
    eventually(lambda: cluster.state_of(first) == "RUNNING")
    second = cluster.occupy(NODES * NODE_CORES)
    waiting = submit_script(controller, "sleep 2", cores_per_task=2, **HERE)
    withdrawn = submit_script(controller, "echo ran", **HERE)
    eventually(lambda: "(Priority)" in (controller.job(waiting)["reason"] or ""))
    elsewhere = controller.wait(controller.submit())
    verdict, = controller.get(f"/v1/jobs/{elsewhere['id']}/explanation")["ruled_out"]
    assert (elsewhere["site"], verdict["site"], verdict["rule"]) == ("south", "hpc", "capacity")
    eventually(lambda: slurm_ids(cluster, controller, withdrawn))
    controller.cancel(withdrawn)
    job = finish(controller, withdrawn)
    assert (job["state"], job["stdout"], job["figures"]) == ("cancelled", "", None)
    assert cluster.state_of(*slurm_ids(cluster, controller, withdrawn)) == "CANCELLED"
    launched = controller.job(waiting)["attempts"][0]["launched"]
    freed = eventually(lambda: (now := time_from_now(0)) > launched and now)
    cluster.run("scancel", second, first)
    job = finish(controller, waiting)
    attempt, = job["attempts"]
    assert (job["state"], job["reason"]) == ("succeeded", None)
    assert attempt["launched"] < freed <= attempt["started"]
    assert it_joules(job) == 2 * CORE_W * run_seconds(job) > 0
    assert job["figures"]["revenue"] > 0 and not job["figures"]["measured"]
    assert controller.sql("SELECT DISTINCT site FROM ledger WHERE owner = 'idle'") == "south"


def test_killed_between_intent_and_submission(cluster, controller, gates):
    """The dead controller's sbatch gets through too, while the command runs."""
    runs = cluster.directory() / "runs"
    (gates / "before").touch()
    job_id = submit_script(controller, f"echo ran | tee -a {runs}; "
                           f"until [ -e {runs}.go ]; do sleep 0.1; done", **HERE)
    eventually((gates / "first.reached").exists)
    controller.kill()
    assert slurm_ids(cluster, controller, job_id) == []
    controller.start()
    await_output(controller, job_id, "ran")
    (gates / "first").unlink()
    eventually(lambda: sorted(map(cluster.state_of, slurm_ids(cluster, controller, job_id)))
               == ["FAILED", "RUNNING"])
    Path(f"{runs}.go").touch()
    job = finish(controller, job_id)
    assert (job["state"], job["stdout"], runs.read_text()) == ("succeeded", "ran\n", "ran\n")


def test_killed_after_submission_and_slurm_forgets_the_job(cluster, controller, gates):
    runs = cluster.directory() / "runs"
    (gates / "after").touch()
    job_id = submit_script(controller, f"echo ran | tee -a {runs}; sleep 1; exit 3", **HERE)
    eventually((gates / "after.reached").exists)
    controller.kill()
    (gates / "after").unlink()
    eventually(lambda: cluster.state_of(*slurm_ids(cluster, controller, job_id)) == "FAILED")
    cluster.forget_all_jobs()
    controller.start()
    job = finish(controller, job_id)
    assert (job["exit_code"], job["stdout"], runs.read_text()) == (3, "ran\n", "ran\n")
    assert slurm_ids(cluster, controller, job_id) == []
    assert it_joules(job) == CORE_W * run_seconds(job) > 0


def test_a_job_runs_through_restarts_of_both_controllers(cluster, controller):
    go = cluster.directory() / "go"
    job_id = submit_script(controller, f"echo 1; until [ -e {go} ]; do sleep 0.1; done; echo 2",
                           **HERE)
    await_start(controller, job_id)
    cluster.stop("slurmctld")
    eventually(lambda: not all_up(controller))
    assert "Unable to contact slurm controller" in controller.cli("check", status=1).stdout
    controller.kill()
    cluster.start_controller()
    controller.start()
    eventually(lambda: all_up(controller))
    go.touch()
    job = finish(controller, job_id)
    assert (job["state"], job["stdout"], len(job["attempts"])) == ("succeeded", "1\n2\n", 1)
    assert len(slurm_ids(cluster, controller, job_id)) == 1
    assert it_joules(job) == CORE_W * run_seconds(job)


def test_slurmctld_stops_between_the_batch_script_and_its_tasks(cluster, controller, gates):
    (gates / "step").touch()
    job_id = submit_script(controller, "echo ran", **HERE)
    eventually((gates / "step.reached").exists)
    cluster.stop("slurmctld")
    (gates / "step").unlink()
    eventually((gates / "step.failed").exists)
    restarted = time_from_now(0)
    cluster.start_controller()
    job = finish(controller, job_id)
    assert (job["state"], job["stdout"], len(job["attempts"])) == ("succeeded", "ran\n", 1)
    assert job["attempts"][0]["started"] >= restarted


def test_an_exit_counts_for_nothing_once_slurm_is_ending_the_job(cluster, controller):
    """As when a command answers its signal before the scripts around it have had theirs."""
    go = cluster.directory() / "go"
    job_id = submit_script(controller, f"echo ready; until [ -e {go} ]; do sleep 0.1; done", **HERE)
    await_output(controller, job_id, "ready")
    slurm_id, = slurm_ids(cluster, controller, job_id)
    folder, = folders(controller)
    with cluster.nodes_frozen():
        cluster.run("scancel", slurm_id)
        go.touch()
        eventually(lambda: (folder / "status").read_text().count("\n") == 2)
    assert finish(controller, job_id)["outcome"] == "cancelled"


def test_a_failed_node_reruns_only_what_may_run_twice(cluster, controller):
    seen = cluster.directory() / "seen"
    once = submit_script(controller, "trap 'exit 0' TERM; echo ready; sleep 100 & wait", **HERE)
    again = submit_script(controller, f"mkdir {seen} && sleep 100; sleep 1", rerunnable=True,
                          **HERE)
    await_output(controller, once, "ready")
    eventually(seen.exists)
    cluster.run("scontrol", "update", "NodeName=ALL", "State=DOWN", "Reason=test")
    eventually(lambda: not all_up(controller))
    cluster.run("scontrol", "update", "NodeName=ALL", "State=RESUME")
    outcomes = [[attempt["outcome"] for attempt in controller.wait(job_id)["attempts"]]
                for job_id in (once, again)]
    assert outcomes == [["lost"], ["lost", "exited"]]


def test_check_describes_the_cluster(controller):
    check, = json.loads(controller.cli("check", "hpc-1", "--json").stdout)["hosts"][0]["checks"]
    assert (check["check"], check["state"]) == ("slurm", "ok")
    assert "partition batch has 2 of 2 nodes" in check["detail"]
    assert "energy is modelled" in check["detail"]


@pytest.mark.parametrize("has_governor", [True, False])
def test_begin_time_frequency_and_measured_energy(cluster, start_controller, has_governor):
    """The stand-ins add energy accounting, and decide whether a node can set frequencies."""
    governors = cluster.directory() / "governors"
    governors.write_text("userspace\n" if has_governor else "powersave\n")
    tools = cluster.tools(
        sbatch=f"sed 's|/sys/.*_governors|{governors}|' | /usr/bin/sbatch \"$@\"",
        scontrol="/usr/bin/scontrol \"$@\" | sed 's|storage/none|storage/slurmdbd|;"
                 "s|energy/none|energy/rapl|;s|task/none|task/affinity|'",
        sacct="for name; do :; done; squeue -h --states=all --name=$name -o'%A|%e|%D|%C|54321'")
    controller = start_controller(slurm_config(cluster, (1.0, 2.0), bin=tools))
    eventually(lambda: all_up(controller))
    begin = time_from_now(2)
    slowed = submit_script(controller, "sleep 1", cpu_bound=0, not_before=begin,
                           deadline=time_from_now(7200), **HERE)
    # Or the other job could find first that the nodes have no governor.
    eventually(lambda: slurm_ids(cluster, controller, slowed))
    whole_node = submit_script(controller, "sleep 2", cores_per_task=NODE_CORES, **HERE)
    job = finish(controller, slowed)
    record = cluster.run("scontrol", "show", "job", *slurm_ids(cluster, controller, slowed))
    assert "CPU_max_freq=1000000" in record
    assert job["attempts"][0]["started"] >= begin
    assert job["frequency_ghz"] == (1.0 if has_governor else 2.0)
    assert (it_joules(job) < CORE_W * run_seconds(job)) == has_governor
    assert not job["figures"]["measured"]
    assert ("jobs may be slowed" in controller.cli("check").stdout) == has_governor
    job = finish(controller, whole_node)
    assert job["figures"]["measured_share"] == 1
    assert controller.sql(f"SELECT sum(it_energy_j) FROM ledger WHERE job_id = {whole_node}") == (
        "54321")
    assert job["figures"]["carbon_kg"] == pytest.approx(54321 * 1.5 / J_PER_KWH * 0.020, rel=1e-4)


def test_a_refused_job_fails_with_slurms_words(cluster, start_controller):
    config = slurm_config(cluster)
    config["server_models"]["blade"]["memory_gib"] = 64
    settings_of(config)["projects"] = ["*"]
    controller = start_controller(config)
    job = controller.wait(controller.submit(memory_gib=60, project="any", **HERE))
    assert (job["state"], job["figures"]) == ("failed", None)
    assert "Memory specification can not be satisfied" in job["reason"]
    Path(settings_of(config)["directory"]).chmod(0o777)
    eventually(lambda: not all_up(controller))
    assert "others can write to" in controller.cli("check", status=1).stdout


def test_a_controller_that_is_the_service_account(cluster):
    """This machine is a node, so that takes trust. The first submissions meet a limit."""
    home, account = cluster.directory(), pwd.getpwnam(ACCOUNT)
    tools = cluster.tools(sbatch=f"""echo >>{home}/tries
        [ $(wc -l <{home}/tries) -gt 3 ] && exec /usr/bin/sbatch "$@"
        echo 'sbatch: error: QOSMaxSubmitJobPerUserLimit' >&2; exit 1""")
    controller = Controller(home, slurm_config(cluster, bin=tools))
    options = {"executable": shutil.copy(SUNWARD, home), "user": account.pw_uid,
               "group": account.pw_gid}
    try:
        controller.start(**options)
        eventually(lambda: "read its tokens" in str(controller.get("/v1/hosts/hpc-1")["message"]))
        job_id = controller.submit(**HERE)
        controller.stop()
        assert folders(controller) == []
        settings_of(controller.config)["trust_submitters"] = True
        assert controller.start(**options).wait(job_id)["state"] == "succeeded"
    finally:
        controller.close()


def test_a_mixed_fleet(cluster, start_controller):
    with Lab(1) as lab:
        config, virtual = slurm_config(cluster, max_time_s=3600), lab.config()
        site = {**virtual["sites"][0], "carbon": {"constant": 400}}
        config["server_models"]["guest"] = virtual["server_models"][site["hosts"][0]["model"]]
        config["sites"].append({**site, "hosts": [{**group, "model": "guest"}
                                                  for group in site["hosts"]]})
        config["images"] = virtual.get("images", {})
        controller = start_controller(config)
        eventually(lambda: all_up(controller))
        native = controller.submit(["id", "-un"])
        guest = controller.submit(["id", "-u"], image="tiny", sites=["hpc", site["name"]])
        simulated = controller.submit(preemptible=True, sites=["hpc", "south"])
        jobs = [finish(controller, job_id) for job_id in (native, guest, simulated)]
        assert [(job["site"], job["state"], job["stdout"]) for job in jobs[:2]] == [
            ("hpc", "succeeded", f"{ACCOUNT}\n"), (site["name"], "succeeded", "0\n")]
        assert (jobs[2]["site"], jobs[2]["state"]) == ("south", "succeeded")
        assert {"site": "hpc", "rule": "slurm",
                "detail": "It is a Slurm cluster, which cannot boot the job's image."
                } in controller.get(f"/v1/jobs/{guest}/explanation")["ruled_out"]
        for field, value in (("migratable", True), ("outputs", [{"path": "x"}]),
                             ("runtime_s", 4000)):
            reply = controller.request("POST", "/v1/jobs", {
                "command": ["true"], "runtime_s": 1, **HERE, field: value})
            assert f"{field}: hpc is a Slurm cluster, which cannot" in reply.json["detail"]
        controller.close()


@pytest.mark.parametrize("settings, message", [
    ({"user": "root"}, "every submitter would be root"),
    ({"user": "no-such-account"}, "no account"),
    ({"directory": "jobs"}, "slurm.directory: must be an absolute path"),
    ({"partition": "a --uid=0"}, "slurm.partition"),
])
def test_unsafe_settings_are_refused(cluster, tmp_path, settings, message):
    result = Controller(tmp_path, slurm_config(cluster, **settings)).refusal()
    assert result.returncode == 2
    assert message in result.stderr


def test_simulated_like_any_other_site(cluster, tmp_path):
    def simulate(config):
        (tmp_path / "scenario.json").write_text(json.dumps(
            {**config, "workload": {"jobs": {"file": "jobs.csv"}}}))
        return json.loads(subprocess.check_output(
            [SUNWARD, "simulate", tmp_path / "scenario.json", "--json"]))

    (tmp_path / "jobs.csv").write_text("name,submit,runtime_s\na,2030-01-01T00:00:00Z,3600\n")
    config = slurm_config(cluster)
    on_slurm = simulate(config)
    config["sites"][0]["hosts"] = [{"name": "hpc", "model": "blade", "count": NODES}]
    plain = simulate(config)
    assert on_slurm["jobs"] == 1
    assert (on_slurm["energy_kwh"], on_slurm["carbon_kg"]) == (
        plain["energy_kwh"], plain["carbon_kg"])
