"""Runs jobs one at a time. A job that may run longer than its lease must renew it."""

import traceback
from typing import Any

from ninesharp import Refused, call


def handle(job: dict[str, Any]) -> str:
    return f"Hello, {job['payload']['name']}"


while True:
    lease = call("POST", "/v1/leases", {"worker": "python", "seconds": 60, "wait": "20s"})
    if lease is None:
        continue
    try:
        report = {"outcome": "succeeded", "result": handle(lease["job"])}
    except Exception:
        report = {"outcome": "failed", "error": traceback.format_exc()}
    try:
        call("PUT", f"/v1/jobs/{lease['job']['id']}/results/{lease['lease']}", report)
    except Refused as problem:  # the lease was lost, and the job is another worker's now
        print(problem)
