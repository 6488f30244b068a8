"""Keeps the API's replies in $SUNWARD_REPLIES, if that is set, for check_replies.js."""

import json
import os
import threading
from pathlib import Path

SIZE_LIMIT_BYTES = 200_000

seen = set()
lock = threading.Lock()


def record(method, target, status, content_type, body):
    directory = os.environ.get("SUNWARD_REPLIES")
    path = target.partition("?")[0]
    key = hash((method, path, status, body))
    if not directory or key in seen:
        return
    seen.add(key)
    if path == "/openapi.json" and status == 200 and body:
        Path(directory, "openapi.json").write_bytes(body)
    is_json = "json" in (content_type or "") and 0 < len(body) < SIZE_LIMIT_BYTES
    reply = {"method": method, "path": path, "status": status, "type": content_type,
             "json": json.loads(body) if is_json else None}
    with lock, Path(directory, f"{os.getpid()}.jsonl").open("a") as file:
        print(json.dumps(reply), file=file)
