-- A job in full, for internal/store/codec to decode.
local Extras = require('extras')
local Redis = require('redis')

local View = {}

-- of returns a job's id, lease, record, status and extras, and the id of the job that it waits for.
-- What went before must be committed.
function View.of(job)
  local hasExtras = job.class.kilobytes > 0 or job.status.extraBytes > 0
  return Redis.named({
    id = job.id, lease = job.lease, record = job.record, status = job.status.encoded,
    extras = hasExtras and Extras.all(job),
    waitsFor = job.status.blocked and require('serial_queues').ahead(job),
  })
end

-- bytes returns about how large a job's view is.
function View.bytes(job)
  return #job.record + #job.status.encoded + job.class.kilobytes * 1024 + job.status.extraBytes
end

return View
