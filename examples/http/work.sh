#!/bin/sh
# Runs jobs one at a time. Needs curl and jq. A job that may run longer than its lease must renew it.
set -u
server=${NINESHARP_SERVER:-http://127.0.0.1:8900}
call() { curl -sS --fail --retry 5 -H "Authorization: Bearer ${NINESHARP_TOKEN:-}" "$@"; }

while true; do
	lease=$(call -d '{"worker":"shell","seconds":60,"wait":"20s"}' "$server/v1/leases") || sleep 1
	[ -n "$lease" ] || continue
	path=$(printf %s "$lease" | jq -r '"\(.job.id)/results/\(.lease)"')
	report=$(printf %s "$lease" | jq '{outcome: "succeeded", result: "Hello, \(.job.payload.name)"}') ||
		report='{"outcome":"failed","error":"the payload is not an object"}'
	call -X PUT --data-raw "$report" "$server/v1/jobs/$path"
done
