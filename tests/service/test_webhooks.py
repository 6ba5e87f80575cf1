import hashlib
import hmac
import json
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from live_server import LiveServer, eventually
from samples import QUICK, on_table, write_table
from sqlalchemy import select

from halfstep.service.db.tables import deliveries
from halfstep.service.webhooks import MOST_TRIES, deliver

SECRET = "secret of the tests"


class Listener(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        status = self.server.statuses.pop() if self.server.statuses else 204
        self.server.calls.append((status, self.headers["Halfstep-Signature"], body))
        self.send_response(status)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def listener():
    with HTTPServer(("127.0.0.1", 0), Listener) as server:
        server.calls, server.statuses = [], []
        url = f"http://127.0.0.1:{server.server_port}/private-path"
        server.config = f'[webhooks.team]\nurl = "{url}"\nsecret = "{SECRET}"\n'
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


def test_ends_and_drift_are_heard_signed_after_a_refusal(listener, tmp_path):
    listener.statuses, path = [503], tmp_path / "table.csv"
    with LiveServer(tmp_path / "home", listener.config) as server:
        client = server.client
        for scale in (1, 3):
            write_table(path, scale)
            client.datasets.put("table", path)
            client.schedules.put("nightly", "@yearly", on_table("table"))
            client.jobs.wait(client.schedules.run("nightly").id)
        path.write_text("a,b\n1,2\n3,5\n4,4\n")
        client.datasets.put("table", path)
        client.schedules.run("nightly")
        eventually(lambda: len(listener.calls) == 5)
        alarm = client.schedules.get("nightly").alarm
        assert "status 503" in server.log()
        assert "private-path" not in server.log()

    heard = [json.loads(body) for status, _, body in listener.calls if status == 204]
    events = ["job.failed", "job.succeeded", "job.succeeded", "schedule.drift"]
    assert sorted(call["event"] for call in heard) == events
    assert {call["job"]["schedule"] for call in heard} == {"nightly"}
    [drifted] = [call["job"] for call in heard if call["event"] == "schedule.drift"]
    assert (drifted["id"], drifted["dataset_version"]) == (alarm.job, 2)
    assert drifted["result"]["drift"]["ratio"] == pytest.approx(1 / 9, rel=0.05)
    assert json.loads(listener.calls[0][2]) in heard
    for _, signature, body in listener.calls:
        parts = dict(part.split("=") for part in signature.split(","))
        signed = hmac.new(SECRET.encode(), parts["t"].encode() + b"." + body, hashlib.sha256)
        assert parts["v1"] == signed.hexdigest()


def test_a_call_waits_between_tries_and_is_given_up_in_the_end(listener, open_service):
    listener.statuses = [500] * 100
    service = open_service(listener.config)
    service.jobs.submit(QUICK)
    service.queue.finish(service.queue.claim_next(), error="out of luck")
    for _ in range(MOST_TRIES + 2):
        deliver(service.db, "team", service.config.webhooks["team"])
        with service.db.write() as connection:
            waits = connection.scalars(select(deliveries.c.due_at - service.db.now)).all()
            assert len(listener.calls) != 10 or waits == [pytest.approx(2**10, rel=0.1)]
            connection.execute(deliveries.update().values(due_at=0))
    assert len(listener.calls) == MOST_TRIES


def test_a_reply_that_drips_is_cut_off_at_the_timeout(listener, open_service, monkeypatch, caplog):
    def drip(handler):
        with suppress(OSError):
            for letter in "HTTP/1.1 204 " + "a" * 600 + "\r\n\r\n":
                handler.wfile.write(letter.encode())
                time.sleep(0.02)

    monkeypatch.setattr(Listener, "do_POST", drip)
    monkeypatch.setattr("halfstep.service.webhooks.TIMEOUT_SECONDS", 0.5)
    service = open_service(listener.config)
    service.jobs.submit(QUICK)
    service.queue.finish(service.queue.claim_next(), error="out of luck")
    deliver(service.db, "team", service.config.webhooks["team"])
    assert [record.cause for record in caplog.records] == ["TimeoutError"]
