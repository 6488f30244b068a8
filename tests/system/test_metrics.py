"""/metrics, and the alert rules and Grafana dashboard that read it."""

import json
import re
import subprocess

import pytest

from controller import ROOT, eventually, simulated_config, time_from_now

MONITORING = ROOT / "deploy/monitoring"


def promtool(*arguments, text=None):
    result = subprocess.run(["promtool", *map(str, arguments)], input=text, capture_output=True,
                            text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def scrape(controller):
    text = controller.request("GET", "/metrics").body.decode()
    return text, {name: float(value)
                  for name, value in re.findall(r"^sunward_(\S+) (\S+)$", text, re.MULTILINE)}


def test_metrics_pass_promtool_and_agree_with_the_api(start_controller):
    config = simulated_config()
    config["sites"][1]["carbon"] = {"feed": {"service": "api"}}
    controller = start_controller(config)
    controller.wait(controller.submit(sites=["north"]))
    controller.wait(controller.submit(runtime_s=900, cores_per_task=3, sites=["north"],
                                      deadline=time_from_now(60)), "running")

    def agreeing():
        totals = controller.get("/v1/dashboard/carbon?site=north")["totals"]
        text, values = scrape(controller)
        joules = values.get('energy_joules_total{site="north"}')
        return joules and joules == pytest.approx(totals["energy_kwh"] * 3.6e6) and (text, values)

    text, values = eventually(agreeing)
    promtool("check", "metrics", text=text)
    assert {name: values[name] for name in (
        'jobs{state="running"}', "jobs_at_risk", 'jobs_ended_total{state="succeeded"}',
        'cores_busy{site="north"}', 'hosts_down{site="north"}')} == {
        'jobs{state="running"}': 1, "jobs_at_risk": 1, 'jobs_ended_total{state="succeeded"}': 1,
        'cores_busy{site="north"}': 3, 'hosts_down{site="north"}': 0}
    assert values['carbon_intensity_grams_per_joule{site="north"}'] == pytest.approx(20 / 3.6e6)
    assert controller.get("/v1/status")["jobs_running"] == 1
    feed = [name for name in values if name.startswith("feed_")]
    assert feed == ['feed_failures{site="south",signal="carbon",service="api"}']

    queries = "".join(path.read_text() for path in MONITORING.iterdir())
    used = set(re.findall(r"sunward_\w+", queries))
    assert used and used <= set(re.findall(r"# TYPE (\S+)", text))

    controller.sql("UPDATE ledger_by_site SET carbon_g = 0")
    counter = 'carbon_grams_total{site="north"}'
    assert scrape(controller.restart())[1][counter] >= values[counter] > 0


def test_a_token_that_will_soon_expire_is_counted_until_it_is_revoked(controller):
    ids = [controller.change("POST", "/v1/tokens", {"name": "ann", "role": "viewer", **fields},
                             201)["id"] for fields in ({}, {}, {"expires": time_from_now(3600)})]
    controller.sql("UPDATE tokens SET created = created - interval '360 days',"
                   f" expires = expires - interval '360 days' WHERE id = {ids[0]}")
    assert scrape(controller)[1]["tokens_expiring"] == 1
    controller.cli("token", "revoke", ids[0])
    assert scrape(controller)[1]["tokens_expiring"] == 0


def test_alerts_fire_and_the_dashboard_s_queries_parse(tmp_path):
    panels = json.loads((MONITORING / "grafana.json").read_text())["panels"]
    rules = [{"record": f"panel{panel['id']}", "expr": panel["targets"][0]["expr"]}
             for panel in panels]
    (tmp_path / "panels.yml").write_text(json.dumps({"groups": [{"name": "p", "rules": rules}]}))
    promtool("check", "rules", MONITORING / "alerts.yml", tmp_path / "panels.yml")

    alert = {"exp_labels": {"site": "north", "severity": "warning"},
             "exp_annotations": {"summary": "2 host(s) at north do not answer."}}
    (tmp_path / "test.yml").write_text(json.dumps({
        "rule_files": [str(MONITORING / "alerts.yml")],
        "tests": [{
            "interval": "1m",
            "input_series": [{"series": 'sunward_hosts_down{site="north"}', "values": "0 2x10"}],
            "alert_rule_test": [
                {"eval_time": "3m", "alertname": "SunwardHostsDown", "exp_alerts": []},
                {"eval_time": "7m", "alertname": "SunwardHostsDown", "exp_alerts": [alert]}]}]}))
    promtool("test", "rules", tmp_path / "test.yml")
