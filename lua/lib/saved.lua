-- What attempts save for later ones, in three hashes by job id:
--
--   progress      a line of: the fraction done, and the lease and sequence number of the latest save
--   checkpoints   the user's JSON
--   steps         a line for each: its name as a JSON string, when it was recorded, when its sleep ends, its result
--
-- A header's savedBytes is their size, and is not set for a job that has saved nothing.
local Clock = require('clock')
local Keys = require('keys')
local Redis = require('redis')

local Saved = {KEYS = {Keys.progress, Keys.checkpoints, Keys.steps}}

local STEP_BYTES = 262144 -- of all a job's steps; job.MaxStepsBytes

-- read returns a job's progress, checkpoint and steps, with '' for what is not set.
function Saved.read(job)
  local parts = {}
  for i, key in ipairs(Saved.KEYS) do
    parts[i] = job.header.savedBytes ~= '' and redis.call('HGET', key, job.id) or ''
  end
  return parts
end

-- put replaces a job's three parts, and returns its savedBytes.
function Saved.put(job, parts)
  local before = job.saved or {}
  for i, key in ipairs(Saved.KEYS) do
    if parts[i] ~= '' and parts[i] ~= before[i] then
      Redis.write('HSET', key, job.id, parts[i])
    end
  end
  job.saved = parts
  return Clock.text(#parts[1] + #parts[2] + #parts[3])
end

-- write saves a progress, a checkpoint, and a step with its sleep and result, leaving out any that is ''.
-- It returns the job's savedBytes, or nil if the step does not fit. A step that is recorded stays as it is,
-- and a save that one with a higher sequence number has overtaken changes nothing else.
function Saved.write(job, save)
  job.saved = job.saved or Saved.read(job)
  local progress, checkpoint, steps = unpack(job.saved)
  if save.step ~= '' and not string.find('\n' .. steps, '\n' .. save.step .. '\t', 1, true) then
    local wakes = save.sleep and Clock.text(Clock.after(save.sleep)) or ''
    steps = steps .. save.step .. '\t' .. Clock.nowText .. '\t' .. wakes .. '\t' .. save.result .. '\n'
    if #steps > STEP_BYTES then
      return nil
    end
  end
  local fraction, lease, latest = string.match(progress, '^([^\t]*)\t(%x*)\t(%d*)$')
  if not save.sequence or lease ~= job.lease or save.sequence >= (tonumber(latest) or 0) then
    fraction = save.progress ~= '' and save.progress or fraction or ''
    progress = fraction .. '\t' .. job.lease .. '\t' .. (save.sequence and Clock.text(save.sequence) or '')
    checkpoint = save.checkpoint ~= '' and save.checkpoint or checkpoint
  end
  return Saved.put(job, {progress, checkpoint, steps})
end

return Saved
