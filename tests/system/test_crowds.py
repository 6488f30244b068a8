"""What changes when thousands of jobs wait."""

from controller import eventually, simulated_config, time_from_now

DAY_S = 86400


def test_a_full_site_is_ruled_out_without_saying_how_late_it_would_be(start_controller):
    api = start_controller(simulated_config())
    api.wait(api.submit(runtime_s=10 * DAY_S, tasks=16, sites=["north"]), "running")
    deadline = time_from_now(4 * DAY_S)

    def verdict_on_north():
        job_id = api.submit(runtime_s=600, deadline=deadline)
        api.wait(job_id, "planned", "running")
        [verdict] = api.get(f"/v1/jobs/{job_id}/explanation")["ruled_out"]
        assert (verdict["site"], verdict["rule"]) == ("north", "deadline")
        return verdict["detail"]

    assert verdict_on_north().startswith("The job would end there at")
    api.submit(runtime_s=600, deadline=deadline, array="1-2100")
    eventually(lambda: int(api.sql("SELECT count(*) FROM jobs WHERE state = 'planned'")) > 2000)
    assert verdict_on_north() == "No room was found before the deadline."
