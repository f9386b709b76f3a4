"""One call of ninesharp's HTTP API, with the standard library alone."""

import json
import os
import sys
import time
import urllib.error
import urllib.request
from typing import Any

SERVER: str = os.environ.get("NINESHARP_SERVER", "http://127.0.0.1:8900")
TOKEN: str = os.environ.get("NINESHARP_TOKEN", "")


class Refused(Exception):
    """The node's problem reply."""


def call(method: str, path: str, body: Any = None) -> Any:
    """Returns the reply, or None for a 204. Repeats the request while the node is down or busy."""
    data = None if body is None else json.dumps(body).encode()
    request = urllib.request.Request(SERVER + path, data, {"Authorization": f"Bearer {TOKEN}"}, method=method)
    while True:
        try:
            with urllib.request.urlopen(request, timeout=90) as reply:
                return json.loads(reply.read() or "null")
        except urllib.error.HTTPError as error:
            if error.code not in (429, 502, 503):
                raise Refused(error.read().decode()) from None
        except OSError as error:
            print("no answer:", error, file=sys.stderr)
        time.sleep(1)
