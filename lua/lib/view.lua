-- A job in full, as internal/store/record.go reads it.
local Keys = require('keys')
local Lanes = require('lanes')
local SerialQueues = require('serial_queues')
local Record = require('record')
local Saved = require('saved')

-- view returns a job's record, payload, errors, result, what it has saved (see saved.lua), and the id of
-- the job that it waits for. A part that is not set is ''.
return function(job)
  local head = job.head
  local function part(key, mayBeSet)
    return mayBeSet and redis.call('HGET', key, job.id) or ''
  end
  return {
    Record.encode(job), part(Keys.payloads, true), part(Keys.errors, head.errorBytes ~= ''),
    part(Keys.results, head.state == 'succeeded'), Saved.read(job),
    Record.has(head.links, Record.PARKED) and SerialQueues.ahead(job, Lanes.get(head.lane).tenant) or '',
  }
end
