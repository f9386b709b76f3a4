-- Loads jobs, once each, and buffers their records when they change.
--
-- A job is {id, head, lease, tail}; see record.lua. A run is a list of jobs with the same head.
-- Whatever is decided for one of them holds for all, which is what makes a batch cheap.
local LeaseBatches = require('lease_batches')
local Keys = require('keys')
local Lanes = require('lanes')
local Record = require('record')
local Redis = require('redis')
local Saved = require('saved')
local Uniques = require('uniques')

local Jobs = {}

local LONGEST_RUN = 250

local cache = {}

-- load returns the job of each id, or false, and reads their lanes and grants in a few calls.
function Jobs.load(ids)
  local jobs, lanes, grants = Redis.many('HMGET', Keys.jobs, ids), {}, {}
  local decode = Record.decode
  for i = 1, #ids do
    local id = ids[i]
    local job, fresh = cache[id], false
    if not job and jobs[i] then
      job, fresh = decode(id, jobs[i])
      cache[id] = job
    end
    if fresh then
      lanes[#lanes + 1] = job.head.lane
      grants[#grants + 1] = job.head.grant ~= '' and job.head.grant or nil
    end
    jobs[i] = job or false
  end
  Lanes.load(lanes)
  LeaseBatches.load(grants)
  return jobs
end

function Jobs.get(id)
  return cache[id] or Jobs.load({id})[1]
end

-- runs cuts a list of jobs, from first to last, into runs. It leaves out any that are false.
function Jobs.runs(jobs, first, last)
  local runs, head, n = {}, nil, 0
  for i = first or 1, last or #jobs do
    local job = jobs[i]
    if job then
      if job.head ~= head or n == LONGEST_RUN then
        head = job.head
        n = 0
        runs[#runs + 1] = {}
      end
      n = n + 1
      runs[#runs][n] = job
    end
  end
  return runs
end

function Jobs.ids(run)
  local ids = {}
  for i = 1, #run do
    ids[i] = run[i].id
  end
  return ids
end

-- save gives a run a head, and buffers the records.
function Jobs.save(run, head)
  local values, encode = Redis.values('HSET', Keys.jobs), Record.encode
  local n = #values
  for i = 1, #run do
    local job = run[i]
    job.head = head
    values[n + 1] = job.id
    values[n + 2] = encode(job)
    n = n + 2
  end
end

-- erase buffers the removal of all that is stored for a run. Its keys are as internal/store/submit.go spells them.
function Jobs.erase(run, tenant)
  local ids, start = Jobs.ids(run), tenant.name .. Lanes.JOINT
  for _, key in ipairs({Keys.jobs, Keys.payloads, Keys.results, Keys.errors}) do
    Redis.writeAll('HDEL', key, ids)
  end
  for _, key in ipairs(run[1].head.savedBytes ~= '' and Saved.KEYS or {}) do
    Redis.writeAll('HDEL', key, ids)
  end
  for _, job in ipairs(run) do
    cache[job.id] = nil
    local details = Record.details(job)
    if details.unique ~= '' then
      Uniques.forgetKeys(job.id)
    end
    if details.key ~= '' then
      Redis.write('HDEL', Keys.keys, start .. details.key)
    elseif details.schedule ~= '' then -- a triggered job has no occasion's key, and may share its time
      local occasion = start .. '@' .. details.schedule .. Lanes.JOINT .. details.firstRun
      if string.sub(redis.call('HGET', Keys.keys, occasion) or '', 1, #job.id) == job.id then
        Redis.write('HDEL', Keys.keys, occasion)
      end
    end
  end
end

return Jobs
