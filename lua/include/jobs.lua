-- Loads jobs, once each, and writes the changed ones back at commit.
local Keys = require('keys')
local Lanes = require('lanes')
local Record = require('record')
local Redis = require('redis')

local Jobs = {}

local cache, changed = {}, {}

-- load reads many jobs and their lanes in a few calls, ahead of get.
function Jobs.load(ids)
  local texts = Redis.many('HMGET', Keys.jobs, ids)
  local lanes, last = {}, nil
  for i = 1, #ids do
    local id = ids[i]
    if cache[id] == nil then
      local job = texts[i] and Record.decode(id, texts[i])
      cache[id] = job
      if job and job.lane ~= last then
        last = job.lane
        lanes[#lanes + 1] = last
      end
    end
  end
  Lanes.load(lanes)
end

-- get returns a job, or false if there is none.
function Jobs.get(id)
  if cache[id] == nil then
    Jobs.load({id})
  end
  return cache[id]
end

-- change marks a job's record for commit. It goes before or with any change of a field.
function Jobs.change(job)
  job.text = false
  if not job.changed then
    job.changed = true
    changed[#changed + 1] = job
  end
  return job
end

function Jobs.commit()
  for i = 1, #changed do
    local job = changed[i]
    job.changed = false
    Redis.write('HSET', Keys.jobs, job.id, Record.encode(job))
  end
  changed = {}
end

return Jobs
