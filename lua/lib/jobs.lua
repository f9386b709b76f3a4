-- Loads jobs, once each, and buffers their records when they change.
--
-- A job is {id, header, lease, body}; see record.lua. A batch is a list of jobs with the same header.
-- Whatever is decided for one of them holds for all, which is what makes a batch cheap.
local Keys = require('keys')
local Lanes = require('lanes')
local LeaseBatches = require('lease_batches')
local Record = require('record')
local Redis = require('redis')
local Saved = require('saved')
local Uniques = require('uniques')

local Jobs = {}

local MAX_BATCH = 250

local cache = {}

-- load returns the job of each id, or false, and reads their lanes and lease batches in a few calls.
function Jobs.load(ids)
  local jobs, lanes, leaseBatches = Redis.many('HMGET', Keys.jobs, ids), {}, {}
  local decode = Record.decode
  for i = 1, #ids do
    local id = ids[i]
    local job, fresh = cache[id], false
    if not job and jobs[i] then
      job, fresh = decode(id, jobs[i])
      cache[id] = job
    end
    if fresh then
      lanes[#lanes + 1] = job.header.lane
      leaseBatches[#leaseBatches + 1] = job.header.leaseBatch ~= '' and job.header.leaseBatch or nil
    end
    jobs[i] = job or false
  end
  Lanes.load(lanes)
  LeaseBatches.load(leaseBatches)
  return jobs
end

function Jobs.get(id)
  return cache[id] or Jobs.load({id})[1]
end

-- batches cuts a list of jobs, from first to last, into batches. It leaves out any that are false.
function Jobs.batches(jobs, first, last)
  local batches, header, n = {}, nil, 0
  for i = first or 1, last or #jobs do
    local job = jobs[i]
    if job then
      if job.header ~= header or n == MAX_BATCH then
        header = job.header
        n = 0
        batches[#batches + 1] = {}
      end
      n = n + 1
      batches[#batches][n] = job
    end
  end
  return batches
end

function Jobs.ids(batch)
  local ids = {}
  for i = 1, #batch do
    ids[i] = batch[i].id
  end
  return ids
end

-- save gives a batch a header, and buffers the records.
function Jobs.save(batch, header)
  local values, encode = Redis.values('HSET', Keys.jobs), Record.encode
  local n = #values
  for i = 1, #batch do
    local job = batch[i]
    job.header = header
    values[n + 1] = job.id
    values[n + 2] = encode(job)
    n = n + 2
  end
end

-- erase buffers the removal of all that is stored for a batch. internal/store/codec/names.go has the same key names.
function Jobs.erase(batch, tenant)
  local ids, start = Jobs.ids(batch), tenant.name .. Lanes.SEPARATOR
  for _, key in ipairs({Keys.jobs, Keys.payloads, Keys.results, Keys.errors}) do
    Redis.writeAll('HDEL', key, ids)
  end
  for _, key in ipairs(batch[1].header.savedBytes ~= '' and Saved.KEYS or {}) do
    Redis.writeAll('HDEL', key, ids)
  end
  for _, job in ipairs(batch) do
    cache[job.id] = nil
    local details = Record.details(job)
    if details.unique ~= '' then
      Uniques.forgetKeys(job.id)
    end
    if details.key ~= '' then
      Redis.write('HDEL', Keys.keys, start .. details.key)
    elseif details.schedule ~= '' then -- a triggered job has no occasion's key, and may share its time
      local occasion = start .. '@' .. details.schedule .. Lanes.SEPARATOR .. details.firstRun
      if string.sub(redis.call('HGET', Keys.keys, occasion) or '', 1, #job.id) == job.id then
        Redis.write('HDEL', Keys.keys, occasion)
      end
    end
  end
end

return Jobs
