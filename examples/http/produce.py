"""Submits a job and waits for it."""

import sys

from ninesharp import call

name: str = sys.argv[1] if len(sys.argv) > 1 else "Ada"
# The key makes a repeat harmless. Make it from what the job is for, such as an order's number.
job = call("POST", "/v1/jobs", {"kind": "greet", "payload": {"name": name}, "key": f"greet-{name}"})
job = call("GET", f"/v1/jobs/{job['id']}?wait=60s")
print(f"{job['state']}: {job['result']}")
