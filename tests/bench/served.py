"""A served fleet of simulated hosts, and ways to load it."""

import contextlib
import json
import re
import subprocess
import tempfile

from figures import cpu_s

from controller import Controller, postgres_program, simulated_config, simulated_site

SECONDS = 5
SITES = 10
SPEC = {"command": ["sh", "-c", "echo hi"], "runtime_s": 3600, "cores_per_task": 4}


def fleet(hosts=1000):
    sites = [simulated_site(f"s{number}", 50 + 70 * number, 90 - 5 * number, hosts // SITES)
             for number in range(SITES)]
    return {**simulated_config(), "sites": sites}


@contextlib.contextmanager
def served(config):
    with tempfile.TemporaryDirectory() as directory, Controller(directory, config) as api:
        yield api


def spent_s(api):
    """The CPU time of the controller and its PostgreSQL, which is no child of it."""
    return cpu_s(api.process.pid) + cpu_s(api.postgres_pid())


def wrk(api, path, connections, body=None):
    """Requests a second, and the 99th percentile in milliseconds."""
    script = api.directory / "wrk.lua"
    script.write_text(
        f'wrk.headers["Authorization"] = "Bearer {api.token}"\n'
        + (f"wrk.method = 'POST'\nwrk.body = '{json.dumps(body)}'\n" if body else "") +
        'done = function(all, latency) print("result", all.requests / all.duration * 1e6,'
        ' latency:percentile(99) / 1e3, all.errors.status + all.errors.timeout) end')
    output = subprocess.check_output(
        ["wrk", "-t1", f"-c{connections}", f"-d{SECONDS}", "--timeout=60", "-s", script,
         api.url + path], text=True)
    rate, p99_ms, errors = map(float, output.split("result")[1].split())
    assert errors == 0, output
    return rate, p99_ms


def pgbench(api, connections, rows_a_commit):
    """Rows a second that the controller's PostgreSQL takes into a bare table."""
    api.sql("CREATE TABLE baseline (id bigserial PRIMARY KEY, spec text)")
    values = ", ".join([f"('{json.dumps(SPEC)}')"] * rows_a_commit)
    output = subprocess.check_output(
        [postgres_program("pgbench"), "-n", "-Mprepared", f"-c{connections}", f"-T{SECONDS}", "-f-",
         api.database_url()], text=True, input=f"INSERT INTO baseline (spec) VALUES {values};")
    api.sql("DROP TABLE baseline; CHECKPOINT")
    return rows_a_commit * float(re.search(r"tps = ([\d.]+)", output)[1])


def await_none(api, condition):
    """Until no job meets it. One session polls, since starting one costs more than many jobs."""
    api.sql(f"""
        SET statement_timeout = '10min'; SET enable_seqscan = off;
        DO $$ BEGIN
            WHILE (SELECT id FROM jobs WHERE {condition}
                   ORDER BY state DESC, id DESC LIMIT 1) > 0 LOOP
                PERFORM pg_sleep(0.05);
                COMMIT;
            END LOOP;
        END $$""")
