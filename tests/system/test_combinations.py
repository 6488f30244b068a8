"""Files, shapes, moves, arrays and sharing in one job, and what a submitter cannot gain by them."""

import json

import pytest

from controller import simulated_config, time_from_now
from feed_mock import HOUR, this_hour
from small_world import hourly, hours_of, job, most_cores, refusal, replay, site, write_scenario
from test_series import hourly as hourly_points, put
from test_simulate import run

GB_AN_HOUR = 450  # at 1 Gbit/s


def with_store(egress_price_per_gb=0.01):
    return {"network": {"links": [{"between": ["one", "two"], "gbit_per_s": 1,
                                   "energy_kwh_per_gb": 0,
                                   "egress_price_per_gb": egress_price_per_gb}]},
            "data": {"stores": {"disk": {"site": "one", "writable": True}}}}


def carbon(folder, name, values):
    return hourly(folder / f"{name}.csv", [*values, *values[-1:] * 48], "carbon_g_per_kwh")


def test_a_job_does_not_move_away_from_where_its_outputs_go(tmp_path):
    sites = [site("one", carbon=carbon(tmp_path, "one", [10, 10, 900])),
             site("two", carbon=carbon(tmp_path, "two", [9000, 9000, 10]))]

    def outcome(size):
        moving = job("a", hours=6, deadline=6.5, migratable="true", outputs=f"disk:out@{size}")
        report, runs = replay(tmp_path, [moving], sites=sites, **with_store(1),
                              policy={"virtual_carbon_tax_per_tonne": 1000})
        return report["job_moves"], runs["a"].site, report["operating_cost"]

    assert outcome("1MB")[:2] == (1, "two")
    assert outcome("50GB") == (0, "one", 0)


def test_a_suspended_job_moves_its_files_once(tmp_path):
    sites = [site("one"), site("two", carbon=carbon(tmp_path, "two", [100, 100, 900, 100, 900]))]
    paused = job("a", hours=2.5, deadline=5, preemptible="true", sites="two",
                 inputs="disk:in@45GB", outputs="disk:out@45GB")
    report, _ = replay(tmp_path, [paused], sites=sites, **with_store())
    assert (report["suspensions"], report["late"]) == (1, 0)
    assert report["operating_cost"] == pytest.approx(90 * 0.01)


@pytest.mark.parametrize("fields, copies", [
    ({"tasks": 3}, 3),
    ({"array": "1-3"}, 3),
    ({"shape": "{kind: moldable, tasks: [1, 4], speedup: [1, 4]}"}, 4),
])
def test_each_task_gets_a_copy_of_the_inputs(tmp_path, fields, copies):
    staged = job("a", sites="two", inputs="disk:in@1GB", **fields)
    report, _ = replay(tmp_path, [staged], sites=[site("one"), site("two")], **with_store())
    assert report["operating_cost"] == pytest.approx(copies * 0.01)


def test_a_moldable_job_stays_small_if_more_copies_would_delay_it(tmp_path):
    staged = job("a", sites="two", inputs=f"disk:in@{GB_AN_HOUR}GB",
                 shape="{kind: moldable, tasks: [1, 4], speedup: [1, 4]}")
    _, runs = replay(tmp_path, [staged], sites=[site("one"), site("two")], **with_store())
    assert (runs["a"].cores, round(runs["a"].end, 2)) == (1, 2)


def test_labels_tell_hosts_of_one_make_apart_by_their_models(tmp_path):
    node = {"cores": 4, "memory_gib": 16, "frequencies_ghz": [1.0], "power_w": [0, 400]}
    mixed = {**site(), "hosts": [{"name": "plain", "model": "node", "count": 2},
                                 {"name": "fast", "model": "node-ssd"}]}
    jobs = [job(f"a{n}", cores=2, labels="ssd", migratable="true",
                shape="{kind: moldable, tasks: [2, 8], speedup: [1, 4]}") for n in range(6)]
    _, runs = replay(tmp_path, jobs, sites=[mixed],
                     server_models={"node": node, "node-ssd": {**node, "labels": ["ssd"]}})
    assert most_cores(runs.values()) == 4
    labelled = {**site(), "hosts": [{"name": "fast", "model": "node", "labels": ["ssd"]}]}
    assert "a model of their own" in refusal(tmp_path, sites=[labelled])


@pytest.mark.parametrize("kind", ["moldable", "malleable"])
def test_a_flat_curve_buys_no_cores_for_the_price_of_one(tmp_path, kind):
    greedy = job("a", shape=f"{{kind: {kind}, cores_per_task: [1, 2, 4], speedup: [1, 1.5, 1.6]}}")
    assert replay(tmp_path, [greedy])[1]["a"].cores == 2


def test_a_shape_keeps_to_its_projects_quota(tmp_path):
    wide = job("a", project="p", shape="{kind: moldable, tasks: [1, 2, 4], speedup: [1, 2, 4]}")
    _, runs = replay(tmp_path, [wide], sharing={"projects": {"p": {"max_cores": 2}}})
    assert runs["a"].cores == 2


def test_no_project_takes_the_interactive_share_by_naming_it(tmp_path):
    jobs = [job(f"a{n}", hours=5, project="a", interactive="true") for n in range(40)]
    jobs.append(job("shell", 1, cores=2, project="b", interactive="true"))
    _, runs = replay(tmp_path, jobs, sites=[site(hosts=4)],
                     sharing={"interactive": {"share_ratio": 0.5}})
    assert runs["shell"].start == 1
    assert len(runs) == len(jobs)


def test_an_interactive_job_that_is_too_wide_for_batch_cores_gets_its_turn(tmp_path):
    jobs = [job(name, cores=4, interactive="true") for name in "ab"]
    _, runs = replay(tmp_path, jobs, sharing={"interactive": {"share_ratio": 0.5}})
    assert (runs["a"].start, runs["b"].start) == (0, 1)


def test_a_project_is_kept_from_the_interactive_share(tmp_path):
    sharing = {"interactive": {"share_ratio": 0.5}, "projects": {"a": {"max_interactive_cores": 0}}}
    jobs = [job("barred", project="a", interactive="true"), job("other")]
    done = run(write_scenario(tmp_path, jobs, sharing=sharing))
    assert "max_interactive_cores is 0" in done.stderr


def test_a_priority_does_not_change_the_order_for_everyone(shared_controller):
    refused = shared_controller.cli("submit", "--runtime", "1", "--priority", "1", "true", status=2)
    assert "no sharing section" in refused.stderr


def quote(api, *options):
    return json.loads(api.cli("submit", "--dry-run", "--json", *options, "--", "true").stdout)


def test_a_dry_run_gives_the_size_and_what_is_billed(shared_controller):
    rigid = quote(shared_controller, "--runtime", "3h")
    molded = quote(shared_controller, "--runtime", "3h", "--shape",
                   "{kind: moldable, cores_per_task: [1, 4], speedup: [1, 3]}")
    chosen = molded["chosen"]
    assert molded["size"] == {"tasks": 1, "cores_per_task": 4}
    assert hours_of(chosen["end"]) - hours_of(chosen["start"]) == pytest.approx(1)
    assert chosen["revenue"] == pytest.approx(rigid["chosen"]["revenue"])
    assert chosen["energy_kwh"] == pytest.approx(rigid["chosen"]["energy_kwh"] * 4 / 3)


def test_a_dry_run_gives_the_phases(shared_controller):
    rigid = quote(shared_controller, "--runtime", "2h", "--cores", "3")
    phased = quote(shared_controller, "--runtime", "2h", "--cores", "3", "--shape",
                   "{kind: evolving, cores_per_task: [1, 3], runtime_s: [3600, 3600]}")
    assert [leg["cores_per_task"] for leg in phased["legs"]] == [1, 3]
    assert phased["chosen"]["energy_kwh"] == pytest.approx(rigid["chosen"]["energy_kwh"] * 2 / 3)


def test_a_dry_run_gives_the_pauses(start_controller):
    api = start_controller(simulated_config(save_mib_per_s=1e6))
    put(api, "north", "carbon",
        hourly_points(this_hour(), [900, 900, 1, 900, 1, 900, 900, 900], estimated=True))
    options = ["--runtime", "110m", "--sites", "north", "--deadline", time_from_now(6 * HOUR)]
    rigid, paused = quote(api, *options), quote(api, *options, "--preemptible")
    assert [leg["state"] for leg in paused["legs"]] == ["running", "suspended", "running"]
    assert paused["chosen"]["end"] == paused["legs"][-1]["end"]
    assert paused["chosen"]["carbon_kg"] < rigid["chosen"]["carbon_kg"] / 10
    assert api.jobs() == []


def test_a_choice_with_a_nul_is_refused_before_it_is_stored(shared_controller):
    spec = {"command": ["true"], "runtime_s": 1, "shape": {"kind": "rigid\0"}}
    assert shared_controller.request("POST", "/v1/jobs", spec).status == 422
