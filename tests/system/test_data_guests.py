"""Files on their whole way: from an upload and a store, through real VMs, and back."""

import random

from controller import Controller, eventually
from lab import BOOT_PATIENCE_S, Lab, finish, hosts_up, submit_script

MIB = 1 << 20


def test_files_pass_through_jobs_and_teach_the_bandwidth(tmp_path):
    store = tmp_path / "store"
    store.mkdir()
    (store / "tail").write_bytes(b"tail")
    content = random.randbytes(MIB + 1)
    (tmp_path / "head").write_bytes(content)
    with Lab(1) as lab:
        stores = {"results": {"site": "site1", "directory": str(store), "writable": True}}
        config = {**lab.config(), "data": {"stores": stores}}
        with Controller(tmp_path / "controller", config) as controller:
            eventually(lambda: all(hosts_up(controller)))
            first = int(controller.cli(
                "submit", "--runtime", "10", "--input", tmp_path / "head", "--input",
                "results:tail=in/tail", "--output", "joined", "--output", "in/tail",
                "sh", "-c", "cat head in/tail > joined").stdout)
            job = finish(controller, first)
            assert job["state"] == "succeeded", job
            second = submit_script(
                controller, "rev tail > liat", inputs=[{"job": str(first), "file": "in/tail"}],
                outputs=[{"path": "liat", "store": "results", "file": "%j/liat"},
                         {"path": "unwritten"}])
            [third] = controller.change("POST", "/v1/jobs", {
                "command": ["echo", "ran"], "runtime_s": 10, "array": "7",
                "inputs": [{"store": "results", "file": "x%a"}]}, 201)["ids"]
            controller.cli("download", "--to", tmp_path / "back", first)
            assert (tmp_path / "back" / "joined").read_bytes() == content + b"tail"
            assert (tmp_path / "back" / "in" / "tail").read_bytes() == b"tail"

            job = controller.wait(second, timeout_s=BOOT_PATIENCE_S)
            assert job["state"] == "failed" and "unwritten" in job["reason"]
            assert (store / str(second) / "liat").read_text().strip() == "liat"
            job = finish(controller, third)
            assert (job["outcome"], job["stdout"]) == ("staging_failed", "")
            assert "results:x7: No such file" in job["reason"]

            controller.restart()
            [link] = controller.get("/v1/links")["links"]
            assert link["transfers"] == 2
            gigabit = {"command": ["true"], "runtime_s": 1,
                       "inputs": [{"store": "results", "file": "x", "size_bytes": 125e6}]}
            chosen = eventually(
                lambda: controller.change("POST", "/v1/jobs?dry_run=true", gigabit)["chosen"])
            assert chosen["transfer"]["duration_s"] == round(1 / link["learned_gbit_per_s"])
        lab.assert_clean()
