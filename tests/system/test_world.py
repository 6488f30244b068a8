"""Hosts that join and leave, and a configuration that is reloaded."""

import signal

import pytest
from controller import NOT_TAKEN, eventually, simulated_config, simulated_site
from lab import await_output, submit_script
from network_lab import SLOW, assert_ends, start_held

pytest_plugins = ["network_lab"]

NEW = {"name": "extra", "site": "north", "model": "node", "driver": "simulated"}


def host_names(api):
    return {host["name"] for host in api.listed("hosts")}


def leave(api, name, status=200):
    return api.change("DELETE", f"/v1/hosts/{name}", status=status)


def reload(api, text=None):
    """Returns the line that it logs."""
    def signalled():
        seen = len(api.log)
        api.process.send_signal(signal.SIGHUP)
        verdict = eventually(lambda: [line for line in api.log[seen:].splitlines()
                                      if "reloaded" in line or "stays" in line])[0]
        return not NOT_TAKEN.search(verdict) and verdict

    api.command()
    if text:
        api.config_path.write_text(text)
    return eventually(signalled)


def test_a_host_joins_takes_work_and_leaves_its_history(controller):
    api = controller
    running = api.submit(runtime_s=3600, tasks=2, cores_per_task=8, sites=["north"])
    api.wait(running, "running")
    waiting = api.submit(runtime_s=3600, cores_per_task=8, sites=["north"])
    api.cli("hosts", "join", "extra", "--site=north", "--model=node", "--driver=simulated")
    api.wait(waiting, "running")
    assert api.change("POST", "/v1/hosts", NEW, 409)
    assert "extra still holds work: jobs on 8 cores" in api.cli("hosts", "leave", "extra",
                                                                status=1).stderr
    api.kill()
    api.start()
    assert api.get("/v1/hosts/extra")["busy_cores"] == 8
    eventually(lambda: api.sql("SELECT now() > launched + '2s' FROM attempts"
                               f" WHERE job_id = {waiting}") == "t")
    api.cancel(waiting)
    api.wait(waiting)
    api.cli("hosts", "leave", "extra")
    used = api.sql("SELECT sum(energy_j) FROM ledger WHERE host = 'extra'")
    api.restart()
    assert "extra" not in host_names(api) and int(used) > 0
    assert api.sql("SELECT sum(energy_j) FROM ledger WHERE host = 'extra'") == used
    assert api.job(running)["state"] == "running"
    assert api.sql("SELECT max(number) FROM attempts") == "1"


def test_a_configured_host_is_drained_leaves_and_comes_back(start_controller):
    config = simulated_config()
    config["simulated_vms"] = [{"name": "web", "host": "north-1", "cpu_ghz": 2, "memory_gib": 0.25,
                                "managed": True}]
    api = start_controller(config)
    uuid = eventually(api.vms)["web"]["uuid"]
    assert "1 VM(s) such as web" in leave(api, "north-1", 409)["detail"]
    api.cli("drain", "north-1")
    eventually(lambda: api.request("DELETE", "/v1/hosts/north-1").status == 200)
    assert "no host left" in leave(api, "north-2", 409)["detail"]
    assert leave(api, "north-1", 404)
    api.restart()
    api.wait(api.submit())
    assert host_names(api) == {"north-2", "south-1", "south-2"}
    assert (api.vm("web")["uuid"], api.vm("web")["state"]) == (uuid, "running")
    assert api.change("POST", "/v1/hosts", {**NEW, "name": "north-1"}, 422)["field"] == "name"
    assert not api.change("POST", "/v1/hosts", {"name": "north-1"}, 201)["drained"]


@pytest.mark.parametrize("fields, field", [
    ({"uri": "qemu+ext:///system?command=/bin/false"}, "uri"),
    ({"uri": "qemu+ssh://host.invalid/system?command=/bin/false"}, "uri"),
    ({"uri": "qemu+ssh://host.invalid/system?socket=/k&netcat=false"}, "uri"),
    ({"uri": "qemu+ssh://host.invalid/system?%63ommand=/bin/false"}, "uri"),
    ({"uri": "qemu+ssh://-oProxyCommand=false/system"}, "uri"),
    ({"uri": "qemu+unix:///system?socket=/nonexistent;command=false"}, "uri"),
    ({"uri": "qemu+unix:///system?socket=/nonexistent\n"}, "uri"),
    ({"uri": "qemu+ssh://host.invalid/system?keyfile=/nonexistent"}, "uri"),
    ({"uri": "qemu:///embed?root=/nonexistent"}, "uri"),
    ({"peer_uri": "qemu+ext:///system?command=/bin/false"}, "peer_uri"),
    ({"migration_uri": "exec:false"}, "migration_uri"),
    ({"power": {"off_command": ["false"], "on_command": ["false"]}}, "power"),
    ({"site": "west"}, "site"),
    ({"model": "mainframe"}, "model"),
    ({"model": None}, "model"),
    ({"driver": "libvirt"}, "driver"),
    ({"count": 5}, "count"),
])
def test_a_bad_host_is_refused(shared_controller, fields, field):
    """The host is simulated, so that nothing would connect even if one were let in."""
    assert shared_controller.change("POST", "/v1/hosts", {**NEW, **fields}, 422)["field"] == field
    assert "extra" not in host_names(shared_controller)


def test_only_an_admin_changes_the_hosts(shared_controller):
    api = shared_controller
    token = api.change("POST", "/v1/tokens", {"name": "night", "role": "operator"}, 201)["token"]
    headers = {"Authorization": f"Bearer {token}"}
    assert api.request("POST", "/v1/hosts", NEW, headers).status == 403
    assert api.request("DELETE", "/v1/hosts/north-1", headers=headers).status == 403


def test_a_reload_takes_effect_or_says_why_not(controller):
    api = controller
    api.wait(api.submit())
    job = api.submit(runtime_s=3600, sites=["south"])
    api.wait(job, "running")
    api.change("POST", "/v1/hosts", NEW, 201)
    before = host_names(api)
    assert "fleet.json:2: " in reload(api, "currency: EUR\nsites: [}")
    for change, cause in (
            ({"sites": [simulated_site("north", 1, 1)]}, "still holds work: jobs on 1 cores"),
            ({"sites": [simulated_site("south", 1, 1)]}, "\"north\" for the joined host extra"),
            ({"policy": {"scheduler": "psychic"}}, "psychic"),
            ({"currency": "USD"}, "ledger is kept in EUR")):
        api.config = {**simulated_config(), **change}
        line = reload(api)
        assert "the old configuration stays" in line and cause in line
        assert host_names(api) == before
    api.config = simulated_config()
    api.config["sites"].insert(0, simulated_site("west", 1, 1, hosts=1))
    assert "reloaded" in reload(api)
    assert host_names(api) == before | {"west-1"}
    assert api.wait(api.submit())["site"] == "west"
    assert (api.job(job)["state"], api.job(job)["site"]) == ("running", "south")


def test_controllers_on_one_database_see_the_same(database_host, start_controller):
    leader = database_host
    standby = start_controller(arguments=["--database", leader.database_url()])
    standby.change("POST", "/v1/hosts", NEW, 201)
    assert "extra" in eventually(lambda: host_names(leader) & {"extra"})
    leader.config["sites"].append(simulated_site("west", 1, 1, hosts=1))
    reload(leader)
    eventually(lambda: "west-1" in host_names(standby))
    standby.restart()
    assert "west-1" in host_names(standby) and "a later configuration" in standby.log
    assert "reloaded" in reload(standby)
    eventually(lambda: host_names(leader) == host_names(standby))
    assert "west-1" not in host_names(leader) and "extra" in host_names(leader)


def test_real_guests_run_and_move_through_a_join_and_a_reload(network, web, manage):
    here, there = web.route()
    spare = next(host for host in network.hosts if host not in (here, there))
    config = network.fleet(migration=SLOW)
    groups = config["sites"][0]["hosts"]
    groups[:] = [group for group in groups if group["uri"] != spare.uri]
    api = manage(web, config=config)
    job = submit_script(api, "echo up; sleep 600", runtime_s=600)
    await_output(api, job, "up")
    move = start_held(api, web, (here, there))
    assert f"migration {move}" in leave(api, there.name, 409)["detail"]
    api.change("POST", "/v1/hosts", {"name": spare.name, "site": "lab", "model": "node",
                                     "uri": spare.uri, "accelerator": "emulation"}, 201)
    config["policy"]["plan_expiry_s"] = 900
    assert "reloaded" in reload(api)
    web.release_move(here)
    assert_ends(api, move, "succeeded", web, there)
    eventually(lambda: api.get(f"/v1/hosts/{spare.name}")["known"])
    assert (api.job(job)["state"], api.logs(job)["stdout"]) == ("running", "up\n")
    assert api.sql("SELECT count(*) FROM attempts") == "1"
    leave(api, spare.name)
    api.cancel(job)
    api.wait(job)
