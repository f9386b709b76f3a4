-- A job in full, as internal/store/record.go reads it.
local Keys = require('keys')
local Record = require('record')

-- view returns a job's record, payload, errors and result. A part that is not set is ''.
return function(job)
  local function part(key)
    return redis.call('HGET', key, job.id) or ''
  end
  return {Record.encode(job), part(Keys.payloads), part(Keys.errors), part(Keys.results)}
end
