"""GET /v1/events, read as a client of server-sent events would."""

import http.client
import json

import replies
from controller import PATIENCE_S


class Follower:
    def __init__(self, controller, query="", token=None, **headers):
        self.connection = http.client.HTTPConnection("127.0.0.1", controller.port, PATIENCE_S)
        self.connection.request("GET", f"/v1/events?{query}", headers={
            "Authorization": f"Bearer {token or controller.token}", **headers})
        self.response = self.connection.getresponse()
        assert self.response.headers["Content-Type"] == "text/event-stream"
        replies.record("GET", "/v1/events", self.response.status, "text/event-stream", b"")

    def __iter__(self):
        fields = {}
        while line := self.response.readline().decode():
            name, _, value = line.rstrip("\n").partition(": ")
            fields[name] = value
            if line == "\n" and "data" in fields:
                yield {**json.loads(fields["data"]), "kind": fields["event"],
                       "number": int(fields.get("id", 0))}
                fields = {}

    def until_end_of(self, job_id):
        events = []
        for event in self:
            events.append(event)
            if (event.get("id"), event.get("state")) == (job_id, "succeeded"):
                return events
        raise AssertionError(events)


def test_a_job_is_followed_and_a_stream_resumes_across_a_restart(controller):
    follower = Follower(controller)
    first = controller.submit()
    events = follower.until_end_of(first)
    assert [(event["kind"], event["state"], event["site"]) for event in events[-2:]] == [
        ("job", state, controller.job(first)["site"]) for state in ("running", "succeeded")]
    assert [event["number"] for event in events] == list(range(1, len(events) + 1))

    controller.restart()
    assert list(follower) == []
    second = controller.submit()
    controller.wait(second)
    resumed = Follower(controller, **{"Last-Event-ID": len(events) - 1}).until_end_of(second)
    assert resumed[0] == events[-1]
    assert {event["id"] for event in resumed[1:]} == {second}


def test_a_project_hears_only_its_own_and_only_while_its_token_lasts(controller):
    token = controller.change("POST", "/v1/tokens",
                              {"name": "a", "role": "viewer", "projects": ["a"]}, 201)
    follower = Follower(controller, token=token["token"])
    for project in ("b", None):
        controller.wait(controller.submit(project=project))
    own = controller.submit(project="a")
    assert {event["id"] for event in follower.until_end_of(own)} == {own}
    controller.change("DELETE", f"/v1/tokens/{token['id']}")
    assert list(follower) == []


def test_forgotten_events_are_counted(controller):
    controller.wait(controller.submit())
    forgotten = int(controller.sql(
        "UPDATE events SET time = time - interval '2 days'; SELECT max(last_id) FROM events"))
    job = controller.restart().submit()
    controller.wait(job)
    gap, *events = Follower(controller, "after=0").until_end_of(job)
    assert (gap["kind"], gap["missed"]) == ("gap", forgotten)
    assert events[0]["number"] == forgotten + 1
