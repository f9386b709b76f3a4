-- A job in full, as internal/store/codec/record.go reads it.
local Keys = require('keys')
local Lanes = require('lanes')
local Record = require('record')
local Saved = require('saved')
local SerialQueues = require('serial_queues')

-- view returns a job's record, payload, errors, result, what it has saved (see saved.lua), and the id of
-- the job that it waits for. A part that is not set is ''.
return function(job)
  local header = job.header
  local function part(key, mayBeSet)
    return mayBeSet and redis.call('HGET', key, job.id) or ''
  end
  return {
    Record.encode(job), part(Keys.payloads, true), part(Keys.errors, header.errorBytes ~= ''),
    part(Keys.results, header.state == 'succeeded'), Saved.read(job),
    Record.has(header.flags, Record.BLOCKED) and SerialQueues.ahead(job, Lanes.get(header.lane).tenant) or '',
  }
end
