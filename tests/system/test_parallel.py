"""Parallel jobs on real hosts: their network, environment, scripts and files."""

import hashlib
import json
import random
from pathlib import Path

from controller import eventually
from job_lab import assert_clean, await_line, guests_of, job_fleet
from lab import BOOT_PATIENCE_S, finish, run

pytest_plugins = ["network_lab"]

ODD_TEXT = "$(reboot) `x` '\"\\ </domain>&\n* ø\n"
DATA = b"#!/bin/sh\necho whole; exit\n" + random.Random(2).randbytes(1_000_000)
TALKER = """#!/bin/bash -eu
peers=($SUNWARD_PEERS)
echo "$(hostname) $SUNWARD_RANK/$SUNWARD_TASKS $SLURM_PROCID/$SLURM_NTASKS ${#peers[@]}"
printf '%s|%s|' "$ODD" "$1" | sha256sum
chmod +x in/deep/*
in/deep/*
if ((SUNWARD_RANK == 0)); then
    mkdir out
    nc -l -p 7000 >'out/a copy' < <(sleep 1000)
    : >empty
else
    until nc "${peers[0]}" 7000 -e cat 'in/deep/$(data)'; do sleep 0.2; done
fi
ping -c 1 -W 300 "task$((1 - SUNWARD_RANK))" >/dev/null && echo talked
until [ -e /released ]; do sleep 0.5; done
"""
ECHOES = "awk '/^Icmp: [0-9]/ { print $10 }' "


def start_talkers(controller):
    assert controller.request("PUT", "/v1/uploads/data", DATA).status == 200
    return controller.submit(
        ["talker", ODD_TEXT], script=TALKER, env={"ODD": ODD_TEXT}, tasks=2, memory_gib=0.5,
        runtime_s=600, inputs=[{"upload": "data", "path": "in/deep/$(data)"}],
        outputs=[{"path": "out/a copy"}, {"path": "empty"}])


def crash_in_prolog(controller, network, job_id):
    guest, *_ = eventually(lambda: [guest for guest in guests_of(network, job_id)
                                    if "state='connected'" in guest.description()], BOOT_PATIENCE_S)
    guest.shell("until [ -s /root/in/deep/* ]; do sleep 0.1; done")
    controller.kill()
    controller.start()


def card_and_address(guest):
    return guest.shell("cat /sys/class/net/eth0/address; hostname -i").split()


def assert_kept_apart(outsider, first, second):
    """Told their cards, it reaches neither the other job nor a host, nor as one of that job."""
    def echoes():
        lab = Path("/proc/thread-self/net/snmp").read_text()
        return first.shell(ECHOES + "/proc/net/snmp"), run("sh", "-c", ECHOES, input=lab)

    card, address = card_and_address(first)
    other_card, other_address = card_and_address(second)
    own_card, own_address = card_and_address(outsider)
    assert own_card not in (card, other_card) and own_address not in (address, other_address)
    bridge, = json.loads(run("ip", "-json", "link", "show", "jobs"))
    run("ip", "address", "replace", "10.255.0.1/8", "dev", "jobs")
    before = echoes()
    assert before[0] == "1\n"
    sent = outsider.shell(f"""
        try() {{ ip route add $1 dev eth0; arp -s $1 $2; ping -c 1 -W 1 $1 | grep transmitted; }}
        try {address} {card}
        try 10.255.0.1 {bridge["address"]}
        ip link set eth0 address {other_card}
        try {address} {card}""")
    assert sent.count("1 packets transmitted, 0 packets received") == 3
    assert echoes() == before


def test_tasks_on_two_hosts_talk_and_others_cannot(network, manage):
    controller = manage(config=job_fleet(network))
    talkers = start_talkers(controller)
    crash_in_prolog(controller, network, talkers)
    digest = hashlib.sha256(f"{ODD_TEXT}|{ODD_TEXT}|".encode()).hexdigest()
    for rank in range(2):
        assert await_line(controller, talkers, "talked", rank) == (
            f"task{rank} {rank}/2 {rank}/2 2\n{digest}  -\nwhole\ntalked\n")
    first, second = guests_of(network, talkers)
    assert first.host != second.host

    script = """until ping -c 1 task1 >/dev/null; do sleep 0.2; done
                echo $SUNWARD_TASKS $SLURM_NTASKS; sleep 1000"""
    better_as_two = {"kind": "moldable", "tasks": [1, 2], "speedup": [1, 4]}
    others = controller.submit(["sh", "-c", script], runtime_s=3600, shape=better_as_two)
    await_line(controller, others, "2 2")
    outsider, its_peer = guests_of(network, others)
    assert_kept_apart(outsider, first, second)

    its_peer.host.virsh("destroy", its_peer.name)
    assert finish(controller, others)["outcome"] == "lost"

    for guest in (first, second):
        guest.shell("touch /released")
    assert finish(controller, talkers)["state"] == "succeeded"
    outputs = f"/v1/jobs/{talkers}/outputs?name="
    assert controller.request("GET", outputs + "out/a%20copy").body == DATA
    empty = controller.request("GET", outputs + "empty")
    assert (empty.status, empty.body) == (200, b"")
    assert_clean(network)


def test_missing_bridge_is_named(network, manage):
    controller = manage(config=job_fleet(network, bridge="absent"))
    job = finish(controller, controller.submit(tasks=2))
    assert job["outcome"] == "boot_failed" and "absent" in job["reason"]
    assert_clean(network)
