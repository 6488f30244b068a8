"""Projects, reservations and the interactive share, in the simulator and in the controller."""

import json
import random

import pytest

from controller import eventually, seconds_of, simulated_config, time_from_now, zone_at_noon
from small_world import (at, cores_at, hours_of, job, most_cores, refusal, replay, site,
                         write_scenario)
from test_simulate import read_rows, run

SCHEDULERS = ["cpa", "cpa-greedy", "earliest", "easy"]
DAYTIME = {"timezone": "Etc/GMT-2",
           "interactive": {"periods": [{"from": "10:00", "to": "18:00", "share_ratio": 0.5}]}}


def batch(project, count, **fields):
    return [job(f"{project}{number}", project=project, **fields) for number in range(count)]


def runs_of(runs, project):
    return [one for name, one in runs.items() if name.startswith(project)]


def started(runs, project, before):
    return sum(one.start < before for one in runs_of(runs, project))


def course(**changes):
    return {"name": "course", "project": "c", "site": "one", "cores": 3, "start": at(4),
            "end": at(12), **changes}


@pytest.mark.parametrize("scheduler", SCHEDULERS)
def test_projects_get_their_shares_whoever_came_first(tmp_path, scheduler):
    sharing = {"projects": {"a": {"share": 1}, "b": {"share": 3}}}
    _, runs = replay(tmp_path, batch("a", 100) + batch("b", 100), "--scheduler", scheduler,
                     sharing=sharing)
    assert (started(runs, "a", 20), started(runs, "b", 20)) == (20, 60)
    assert max(one.end for one in runs.values()) == 50


def test_past_use_counts_and_fades(tmp_path):
    jobs = batch("a", 40) + [job(f"{project}-{n}", 50, project=project)
                             for project in "ab" for n in range(20)]
    for half_life_s, share_of_a in ((1000000, 0), (600, 8)):
        _, runs = replay(tmp_path, jobs, sharing={"half_life_s": half_life_s})
        assert started(runs, "a-", 54) == share_of_a


def test_priority_orders_a_projects_jobs_without_any_settings(tmp_path):
    jobs = [job("first", cores=4), job("low", 0.1, cores=4), job("high", 0.2, cores=4, priority=5)]
    _, runs = replay(tmp_path, jobs)
    assert (runs["high"].start, runs["low"].start) == (1, 2)


def test_a_higher_project_goes_first_but_starves_none(tmp_path):
    sharing = {"projects": {"top": {"priority": 1}}, "patience_s": 5 * 3600}
    _, runs = replay(tmp_path, [job("wide", cores=4, project="low")] + batch("top", 80),
                     sharing=sharing)
    assert runs["wide"].start == 5


def test_a_wide_job_is_not_starved_by_small_ones(tmp_path):
    jobs = [job(f"small{n}", n / 4, project="a") for n in range(100)]
    _, runs = replay(tmp_path, jobs + [job("wide", 2, cores=4, project="b")], sharing={})
    assert runs["wide"].start <= 3


def test_ordering_by_profit_leaves_the_unfunded_a_least_share(tmp_path):
    sharing = {"order": "profit", "projects": {"free": {"rate_ratio": 0}}}
    report, runs = replay(tmp_path, batch("free", 200) + batch("paid", 200), sharing=sharing,
                          policy={"revenue_per_core_ghz_hour": 1})
    assert started(runs, "free", 40) == pytest.approx(160 * 0.25 / 2, abs=1)
    assert report["revenue"] == pytest.approx(200)


def test_deadlines_take_no_more_than_a_share_from_those_who_wait(tmp_path):
    urgent = [job(f"b{n}", 0.5 + n / 8, deadline=48, project="b") for n in range(160)]
    _, runs = replay(tmp_path, batch("a", 160) + urgent, sharing={})
    assert started(runs, "a", 40) >= 75


@pytest.mark.parametrize("scheduler", SCHEDULERS)
@pytest.mark.parametrize("quota", [{"max_cores": 4}, {"max_jobs": 2}])
def test_a_quota_holds_across_sites_and_holds_up_no_other(tmp_path, scheduler, quota):
    _, runs = replay(tmp_path, batch("a", 6, cores=2) + batch("b", 4), "--scheduler", scheduler,
                     sites=[site(), site("two")], sharing={"projects": {"a": quota}})
    assert most_cores(runs_of(runs, "a")) == 4
    assert started(runs, "b", 0.1) == 4


def test_cpa_plans_around_a_quota(tmp_path):
    sites = [site(carbon={"daily": [500] * 10 + [50] * 4 + [500] * 10})]
    _, runs = replay(tmp_path, batch("a", 8, deadline=20), sites=sites,
                     sharing={"projects": {"a": {"max_cores": 2}}})
    assert sorted(one.start for one in runs.values()) == [10, 10, 11, 11, 12, 12, 13, 13]


@pytest.mark.parametrize("budget", [{"core_hours": 3}, {"carbon_kg": 0.03}, {"cost": 0.035},
                                    {"billed": 6}])
def test_a_budget_holds_jobs_until_the_next_period(tmp_path, budget):
    sharing = {"timezone": "Etc/GMT-2", "projects": {"a": {"budget": budget,
                                                           "budget_period": "day"}}}
    _, runs = replay(tmp_path, batch("a", 7), sharing=sharing,
                     policy={"revenue_per_core_ghz_hour": 2})
    assert sorted(one.start for one in runs.values()) == [0, 0, 0, 22, 22, 22, 46]


def test_a_job_that_can_never_start_ends_the_simulation(tmp_path):
    sharing = {"projects": {"a": {"budget": {"core_hours": 1}}}}
    message = refusal(tmp_path, batch("a", 1, hours=2), sharing=sharing)
    assert "job a0" in message and "more than its project's budget" in message


@pytest.mark.parametrize("scheduler", SCHEDULERS)
def test_a_reservation_is_free_for_its_owner(tmp_path, scheduler):
    jobs = batch("a", 30, hours=1.5) + [job("c0", 1, 2, 3, project="c", reservation="course"),
                                        job("c1", 9, 1, 3, project="c", reservation="course")]
    _, runs = replay(tmp_path, jobs, "--scheduler", scheduler,
                     sharing={"reservations": [course()]})
    assert (runs["c0"].start, runs["c1"].start) == (4, 9)
    assert most_cores(runs_of(runs, "a"), 4, 12) == 1


@pytest.mark.parametrize("notice_s, lent_cores, start", [(0, 0, 6.1), (900, 3, 6.25)])
def test_unused_cores_are_lent_and_taken_back(tmp_path, notice_s, lent_cores, start):
    jobs = batch("a", 200, hours=0.25) + [job("c0", 6.1, 2, 3, project="c", reservation="course")]
    _, runs = replay(tmp_path, jobs, sharing={"reservations": [course(notice_s=notice_s)]})
    assert cores_at(runs_of(runs, "a"), 5) == cores_at(runs_of(runs, "a"), 9) == 1 + lent_cores
    assert runs["c0"].start == pytest.approx(start)


def test_a_long_job_may_borrow_if_it_can_be_saved(tmp_path):
    jobs = [job("saved", 4, 6, 3, preemptible="true"), job("rigid", 4, 6, 3),
            job("c0", 6, 2, 3, project="c", reservation="course")]
    _, runs = replay(tmp_path, jobs, sharing={"reservations": [course()]})
    first = next(row for row in read_rows(tmp_path / "runs.csv") if row["job"] == "saved")
    assert (hours_of(first["start"]), hours_of(first["end"])) == pytest.approx((4, 6), abs=0.01)
    assert runs["c0"].start == pytest.approx(6, abs=0.01)
    assert min(runs["saved"].start, runs["rigid"].start) >= 12


@pytest.mark.parametrize("scheduler", SCHEDULERS)
def test_a_share_is_kept_for_interactive_work_by_day(tmp_path, scheduler):
    jobs = batch("a", 60, hours=1.5) + [job("shell", 10.2, cores=2, interactive="true")]
    _, runs = replay(tmp_path, jobs, "--scheduler", scheduler, sharing=DAYTIME)
    assert runs["shell"].start == pytest.approx(10.2)
    assert [most_cores(runs_of(runs, "a"), *span) for span in ((0, 8), (8, 16), (16, 32))] == [
        4, 2, 4]


@pytest.mark.parametrize("scheduler", SCHEDULERS)
@pytest.mark.parametrize("seed", range(4))
def test_every_limit_holds_over_a_random_mix(tmp_path, scheduler, seed):
    draw = random.Random(seed)
    jobs = []
    for number in range(300):
        project, submit = draw.choice("abc"), draw.uniform(0, 48)
        cores_per_task = draw.choice([1, 1, 2])
        jobs.append(job(
            f"{project}{number}", round(submit, 2), draw.choice([0.1, 0.5, 2]), draw.randint(1, 2),
            draw.choice([None, round(submit + draw.uniform(1, 30), 2)]), project=project,
            cores_per_task=cores_per_task, priority=draw.randint(0, 2),
            sites=draw.choice(["", "", "one"]), preemptible=draw.choice(["", "", "true"]),
            reservation="course" if project == "c" and number % 3 == 0 else ""))
    sharing = {**DAYTIME, "reservations": [course(cores=4, notice_s=0)], "projects": {
        "a": {"max_cores": 5}, "b": {"budget": {"core_hours": 60}, "budget_period": "week"}}}
    sites = [site(hosts=2, carbon={"daily": [300, 50, 200]}, demand_charge={"per_kw": 1}),
             site("two", hosts=2)]
    _, runs = replay(tmp_path, jobs, "--scheduler", scheduler, sites=sites, sharing=sharing)
    assert len(runs) == len(jobs)
    assert most_cores(runs_of(runs, "a")) <= 5
    week = [one for one in runs_of(runs, "b") if one.start < 166]
    assert 50 < sum(one.cores * (one.end - one.start) for one in week) <= 60.001
    others = [runs[entry["name"]] for entry in jobs if not entry["reservation"]]
    assert most_cores((one for one in others if one.site == "one"), 4, 8) <= 4
    assert most_cores((one for one in others if one.site == "one"), 8, 12) == 0
    assert most_cores((one for one in others if one.site == "two"), 32, 40) <= 4
    assert most_cores(one for one in runs.values() if one.site == "one") <= 8


@pytest.mark.parametrize("sharing, message", [
    ({"projects": {"a": {"share": 0}}}, "sharing.projects.a.share"),
    ({"projects": {"a": {"budget": {"euros": 1}}}}, "sharing.projects.a.budget.euros"),
    ({"interactive": DAYTIME["interactive"]}, "sharing.timezone: is required"),
    ({"reservations": [course(cores=5)]}, "have only 4"),
    ({"reservations": [course(), course(name="other")]}, "leave only 1 cores"),
    ({"reservations": [course(site="mars")]}, "no site is named"),
])
def test_bad_settings_are_refused(tmp_path, sharing, message):
    assert message in refusal(tmp_path, sharing=sharing)


def test_jobs_that_break_a_rule_are_refused(tmp_path):
    jobs = [job("fine"), job("wide", cores=3, project="a"), job("typo", reservation="cours"),
            job("guest", project="a", reservation="course")]
    sharing = {"projects": {"a": {"max_cores": 2}}, "reservations": [course()]}
    warnings = run(write_scenario(tmp_path, jobs, sharing=sharing)).stderr
    for message in ("may use only 2 cores", 'none is named "cours"', "another project's"):
        assert message in warnings


def reason_of(controller, job_id):
    return eventually(lambda: controller.job(job_id)["reason"])


def test_use_is_shown_and_outlasts_a_restart(start_controller):
    projects = {"lab": {"max_cores": 2}, "poor": {"budget": {"core_hours": 0.02}}}
    controller = start_controller({**simulated_config(),
                                   "sharing": {"timezone": zone_at_noon(), "projects": projects}})
    controller.wait(controller.submit(project="poor", tasks=16, runtime_s=3))
    running, waiting = (controller.submit(project="lab", tasks=2, runtime_s=600) for _ in "12")
    assert reason_of(controller, waiting) == "Its project has reached its quota."
    lab = controller.get("/v1/projects/lab")
    assert (lab["running_cores"], lab["running_jobs"], lab["waiting_jobs"]) == (2, 1, 1)
    used = controller.get("/v1/projects/poor")["used"]
    assert used["core_hours"] > 0.0133 and used["carbon_kg"] > 0

    controller.kill()
    controller.start()
    assert controller.get("/v1/projects/poor")["used"] == used
    assert "budget" in reason_of(controller, controller.submit(project="poor", runtime_s=40))
    assert controller.job(waiting)["state"] != "running"
    assert "2/2" in controller.cli("projects").stdout
    controller.cancel(running)
    controller.wait(waiting, "running")

    token = controller.change("POST", "/v1/tokens", {"name": "lab", "role": "viewer",
                                                     "projects": ["lab"]}, 201)["token"]
    scoped = {"Authorization": f"Bearer {token}"}
    seen = controller.request("GET", "/v1/projects", headers=scoped).json["projects"]
    assert [project["name"] for project in seen] == ["lab"]
    assert controller.request("GET", "/v1/projects/poor", headers=scoped).status == 404


def test_a_reservation_is_made_kept_and_given_up(controller):
    controller.cli("reservations", "class", "--site", "north", "--cores", 16, "--project", "c",
                   "--start", time_from_now(-60), "--end", "+2h")
    controller.restart()
    made = controller.get("/v1/reservations/class")
    assert "class" in controller.cli("reservations").stdout
    controller.change("POST", "/v1/reservations", {**made, "name": "more"}, 409)
    controller.change("POST", "/v1/reservations", {**made, "cores": "many"}, 422)
    for fields in ({"reservation": "clas", "project": "c"}, {"reservation": "class"}):
        spec = {"command": ["true"], "runtime_s": 1, **fields}
        assert controller.change("POST", "/v1/jobs", spec, 422)["field"] == "reservation"
    fits = {"command": ["true"], "runtime_s": 1, "project": "c", "reservation": "class"}
    batch = {"jobs": [fits, {**fits, "sites": ["south"]}]}
    assert "is at north" in controller.change("POST", "/v1/workflows", batch, 422)["detail"]

    outsider = controller.submit(sites=["north"], runtime_s=3000)
    assert reason_of(controller, outsider) == "The free cores are held for a reservation."
    assert controller.wait(controller.submit(sites=["north"]))["state"] == "succeeded"
    owner = controller.cli("submit", "--runtime", "50m", "--project", "c", "--reservation",
                           "class", "--", "true").stdout.split()[0]
    assert controller.wait(owner, "running")["site"] == "north"
    controller.cli("reservations", "class", "--remove")
    controller.wait(outsider, "running")
    assert controller.get("/v1/reservations") == {"reservations": []}
    assert controller.change("POST", "/v1/reservations", made, 201) == made
    controller.change("DELETE", "/v1/reservations/class")
    controller.change("DELETE", "/v1/reservations/class", status=404)


def test_a_reservation_typed_within_its_hours_is_tomorrow_s(controller):
    start, end = (time_from_now(seconds)[11:16] for seconds in (-3600, 3600))
    made = json.loads(controller.cli("reservations", "late", "--site", "north", "--cores", 1,
                                     "--start", start, "--end", end, "--json", TZ="UTC").stdout)
    assert seconds_of(made["end"]) - seconds_of(made["start"]) in (7200, 7260)
