#!/bin/sh
# Submits a job and waits for it. Needs curl and jq.
set -eu
server=${NINESHARP_SERVER:-http://127.0.0.1:8900}
call() { curl -sS --fail --retry 5 -H "Authorization: Bearer ${NINESHARP_TOKEN:-}" "$@"; }

# The key makes a repeat harmless. Make it from what the job is for, such as an order's number.
name=${1:-Ada}
body=$(jq -n --arg name "$name" '{kind: "greet", payload: {name: $name}, key: "greet-\($name)"}')
id=$(call --data-raw "$body" "$server/v1/jobs" | jq -e .id)
call "$server/v1/jobs/$id?wait=60s" | jq -r '"\(.state): \(.result)"'
