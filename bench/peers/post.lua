-- A script for wrk: each request submits one job for later, with a key and a payload of its own.
-- luacheck: globals request done, read globals wrk
local BODY = '{"kind":"bench","delay":"1h","key":"order-%d","payload":{"id":%d,"due":1800000000000,"pad":"%s"}}'
local PAD = 'the quick brown fox jumps over the lazy dog 0123456789 abcde'

local sent = 0

function request()
  sent = sent + 1
  return wrk.format('POST', nil, {['Content-Type'] = 'application/json'}, BODY:format(sent, sent, PAD))
end

function done(summary)
  local accepted = summary.requests - summary.errors.status
  print(string.format('{"requests_per_second":%d}', accepted / summary.duration * 1000000))
end
