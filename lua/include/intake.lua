-- Makes new jobs. They get their ids in the order they come, and are stored a run at a time.
local Clock = require('clock')
local Keys = require('keys')
local Move = require('move')
local Pages = require('pages')
local Record = require('record')
local Redis = require('redis')
local Shard = require('shard')

local Intake = {}

local runs, payloads = {}, nil

-- terms decodes what makes a new job's head: its lane, its tenant's slot, its expiry (see Clock.read),
-- timeout and kilobytes, with tabs between.
function Intake.terms(text)
  local lane, slot, expiry, timeout, kilobytes = string.match(text, '^([^\t]*)\t(%d+)\t([^\t]*)\t(%d*)\t(%d*)$')
  return {lane = lane, slot = tonumber(slot), expiry = expiry, timeout = timeout, kilobytes = kilobytes, runs = {}}
end

-- add makes a job and returns its id. runAt is text.
function Intake.add(terms, runAt, spec, payload)
  local expiresAt = terms.expiry ~= '' and Clock.text(Clock.read(terms.expiry, tonumber(runAt))) or ''
  local run = terms.runs[expiresAt]
  if not run then
    run = {head = Record.newHead(terms.lane, expiresAt, terms.kilobytes, terms.timeout)}
    terms.runs[expiresAt] = run
    runs[#runs + 1] = run
  end
  local id = Shard.allocate(terms.slot)
  local tail = Record.newTail(Pages.add(id), runAt, Clock.nowText, spec)
  run[#run + 1] = {id = id, head = run.head, lease = '', tail = tail}
  payloads = payloads or Redis.values('HSET', Keys.payloads)
  local n = #payloads
  payloads[n + 1] = id
  payloads[n + 2] = payload
  return id
end

-- finish stores the jobs. It goes once, before the commit.
function Intake.finish()
  for _, run in ipairs(runs) do
    Move.create(run, run.head)
  end
end

return Intake
