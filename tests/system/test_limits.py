"""Each stated limit gives a clear refusal, from a controller whose memory is capped."""

import contextlib
import gzip
import json
import resource
import select
import socket
import time
from pathlib import Path

import pytest

from controller import IS_SANITIZED, Controller, eventually, simulated_config

MIB = 1 << 20
MEMORY_CAP_BYTES = 1024 * MIB
SPEC = json.dumps({"command": ["true"], "runtime_s": 1}).encode()
BATCH = b'{"jobs": [' + SPEC + b"]}"


@pytest.fixture(scope="module")
def capped(tmp_path_factory):
    with Controller(tmp_path_factory.mktemp("capped"), simulated_config()) as controller:
        pid = controller.process.pid
        if not IS_SANITIZED:
            resource.prlimit(pid, resource.RLIMIT_DATA, (MEMORY_CAP_BYTES, MEMORY_CAP_BYTES))
        yield controller
        assert controller.request("POST", "/v1/jobs", SPEC).status == 201


def connect(controller):
    return socket.create_connection(("127.0.0.1", controller.port), timeout=60)


def other_token(controller):
    token = controller.change("POST", "/v1/tokens", {"name": "b", "role": "submitter"}, 201)
    return {"Authorization": f"Bearer {token['token']}"}


def head(controller, length):
    return (f"POST /v1/workflows HTTP/1.1\r\nHost: x\r\nContent-Length: {length}\r\n"
            f"Authorization: Bearer {controller.token}\r\n\r\n").encode()


@pytest.mark.parametrize("body, cause", [
    (b"[" * 100_000, "64 levels"),
    (b"[" + b"{}," * 5_000_000 + b"{}]", "objects and lists"),
    (b"[" + b"0," * 8_000_000 + b"0]", "values"),
], ids=["nesting", "objects", "values"])
def test_json_that_would_swell_is_refused(capped, body, cause):
    reply = capped.request("POST", "/v1/workflows", body)
    assert reply.status == 400 and cause in reply.json["detail"]


def test_brackets_in_text_are_no_nesting(capped):
    capped.submit(["echo", '\\"' + "[" * 1000])


def test_a_compressed_body_is_never_inflated(capped):
    reply = capped.request("POST", "/v1/jobs", gzip.compress(bytes(64 * MIB), 1),
                           {"Content-Encoding": "gzip"})
    assert (reply.status, reply.json["field"]) == (415, "Content-Encoding")


def test_a_huge_body_is_refused_before_it_is_sent(capped):
    with connect(capped) as client:
        client.sendall(head(capped, 1 << 40))
        assert client.recv(100).startswith(b"HTTP/1.1 413")


def test_large_bodies_together_are_bounded_and_small_ones_still_pass(capped):
    with contextlib.ExitStack() as stack:
        clients = [stack.enter_context(connect(capped)) for _ in range(20)]
        for client in clients:
            client.sendall(head(capped, 16 * MIB) + b" " * (16 * MIB - len(BATCH)))
        assert capped.request("POST", "/v1/jobs", SPEC).status == 201
        padded = b" " * (MIB // 2) + SPEC
        assert capped.request("POST", "/v1/jobs", padded, other_token(capped)).status == 201
        statuses = []
        for client in clients:
            client.sendall(BATCH)
            statuses.append(int(client.recv(100).split()[1]))
    assert set(statuses) == {201, 503}
    assert capped.request("POST", "/v1/workflows", b" " * (15 * MIB) + BATCH).status == 201


def test_a_trickle_is_cut_off_while_others_are_served(capped):
    with connect(capped) as in_headers, connect(capped) as in_body:
        in_headers.sendall(b"GET /healthz HTTP/1.1\r\nX-Slow: ")
        in_body.sendall(head(capped, 10_000))
        waiting = [in_headers, in_body]
        deadline = time.monotonic() + 50  # before the idle limit, which a trickle never meets
        while waiting:
            assert time.monotonic() < deadline
            assert capped.request("GET", "/healthz").status == 200
            for client in select.select(waiting, [], [], 0.5)[0]:
                assert client.recv(1000).startswith(b"HTTP/1.1 408")
                waiting.remove(client)
            for client in waiting:
                with contextlib.suppress(OSError):
                    client.send(b" ")


def begin_get(controller, path, headers=None):
    """The connection and the reply's status. Little more of the reply is taken in."""
    client = socket.socket()
    client.settimeout(60)
    client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    client.connect(("127.0.0.1", controller.port))
    bearer = headers["Authorization"] if headers else f"Bearer {controller.token}"
    client.sendall(f"GET {path} HTTP/1.1\r\nHost: x\r\nAuthorization: {bearer}\r\n\r\n".encode())
    return client, int(client.recv(100).split()[1])


def hold_open(stack, controller, path, count, headers=None):
    """The statuses of so many requests, whose connections last as long as `stack`."""
    begun = [begin_get(controller, path, headers) for _ in range(count)]
    for client, _ in begun:
        stack.enter_context(client)
    return {status for _, status in begun}


def job_with_log(controller, piece, count):
    """Its standard error holds `piece` so many times."""
    job = controller.wait(controller.submit())["id"]
    controller.sql(
        f"INSERT INTO log_chunks (job_id, attempt, rank, stream, end_offset, bytes) VALUES ({job},"
        f" 1, 0, 1, {len(piece.encode()) * count}, convert_to(repeat('{piece}', {count}), 'UTF8'))")
    return job


@pytest.fixture(scope="module")
def full_log(capped):
    return f"/v1/jobs/{job_with_log(capped, 'x', 16 * MIB)}/logs"


def test_a_large_log_waits_on_disk_with_every_character_whole(capped, full_log):
    piece, count = '\x01"é日\U0001f600', 200_000
    job = job_with_log(capped, piece, count)
    assert capped.logs(job)["stderr"] == piece * count
    client, _ = begin_get(capped, full_log)
    with client:
        sizes = []
        for descriptor in Path(f"/proc/{capped.process.pid}/fd").iterdir():
            with contextlib.suppress(OSError):
                sizes.append(descriptor.stat().st_size)
        assert max(sizes) > 16 * MIB


def test_replies_that_wait_for_one_token_are_bounded_and_others_still_pass(capped, full_log):
    path = f"{full_log}?raw=stderr"
    with contextlib.ExitStack() as stack:
        statuses = []
        for _ in range(18):
            client, status = begin_get(capped, path)
            stack.enter_context(client)
            statuses.append(status)
        assert statuses == [200] * 16 + [503] * 2
        assert capped.request("GET", "/v1/caller").status == 200
        reply = capped.request("GET", path, None, other_token(capped))
        assert (reply.status, len(reply.body)) == (200, 16 * MIB)
    eventually(lambda: capped.request("HEAD", path).status == 200)


def test_at_the_limit_of_connections_those_without_a_token_give_way(start_controller):
    controller = start_controller(arguments=["--max-connections", "20"])
    other = other_token(controller)
    with contextlib.ExitStack() as stack:
        silent = [stack.enter_context(connect(controller)) for _ in range(20)]
        assert hold_open(stack, controller, "/v1/caller", 15) == {200}
        reply = controller.request("GET", "/v1/jobs")
        assert reply.status == 503 and "15 open connections for one token" in reply.json["detail"]
        assert hold_open(stack, controller, "/v1/caller", 5, other) == {200}
        assert all(client.recv(100).startswith(b"HTTP/1.1 503") for client in silent)
        reply = controller.request("GET", "/v1/jobs")
        assert reply.status == 503 and "20 open connections" in reply.json["detail"]
    eventually(lambda: controller.request("GET", "/v1/jobs").status == 200)


def test_one_token_cannot_take_all_streams(controller):
    other = other_token(controller)
    with contextlib.ExitStack() as stack:
        assert hold_open(stack, controller, "/v1/events", 192) == {200}
        assert "192 open streams for one" in controller.request("GET", "/v1/events").json["detail"]
        assert hold_open(stack, controller, "/v1/events", 64, other) == {200}
        reply = controller.request("GET", "/v1/events", None, other)
        assert "256 open streams" in reply.json["detail"]


def test_only_operators_hear_the_databases_own_words(controller):
    other = other_token(controller)
    controller.sql("ALTER TABLE workflows RENAME TO mislaid")
    own, theirs = (controller.request("GET", "/v1/workflows/1", None, who) for who in (None, other))
    assert (own.status, theirs.status) == (500, 500)
    assert "relation" in own.json["detail"] and "relation" not in theirs.json["detail"]


def test_the_request_rate_is_limited_for_each_token(start_controller):
    controller = start_controller(arguments=["--max-request-rate", "2"])
    other = other_token(controller)
    reply = eventually(lambda: (reply := controller.request("GET", "/v1/caller")).status == 429
                       and reply)
    assert reply.headers["Retry-After"] and "2 requests a second" in reply.json["detail"]
    assert controller.request("GET", "/v1/caller", None, other).status == 200
    eventually(lambda: controller.request("GET", "/v1/caller").status == 200)
