-- The parts of a job that are large or rare, in a hash of its own. Its status counts their bytes.
local Clock = require('clock')
local Redis = require('redis')

local Extras = {}

local ERRORS_KEPT = 10

function Extras.key(job)
  return Redis.prefix .. Layout.KeyExtras .. job.id
end

-- all returns a list of names and values. It does not see what is buffered.
function Extras.all(job)
  return redis.call('HGETALL', Extras.key(job))
end

-- get returns '' for a part that is not set.
function Extras.get(job, field)
  job.extras = job.extras or {}
  if not job.extras[field] then
    job.extras[field] = job.status.extraBytes > 0 and Redis.many('HMGET', Extras.key(job), {field})[1] or ''
  end
  return job.extras[field]
end

-- set returns by how much the job's extras grow.
function Extras.set(job, field, value)
  local before = Extras.get(job, field)
  if value == before then
    return 0
  end
  job.extras[field] = value
  Redis.write('HSET', Extras.key(job), field, value)
  return #value - #before + (before == '' and #field or 0)
end

-- addError keeps an attempt's error, which is a JSON string. It returns by how much the job's extras grow.
function Extras.addError(job, quoted)
  local errors = Extras.get(job, Layout.ExtraErrors)
  local count, firstEnd = 0, string.find(errors, '\n', 1, true)
  local lineEnd = firstEnd
  while lineEnd do
    count = count + 1
    lineEnd = string.find(errors, '\n', lineEnd + 1, true)
  end
  if count >= ERRORS_KEPT then
    errors = string.sub(errors, firstEnd + 1)
  end
  local line = Layout.encodeFailure({attempt = job.status.attempts, at = Clock.now, error = quoted})
  return Extras.set(job, Layout.ExtraErrors, errors .. line .. '\n')
end

-- addStep records a step, unless one has its name. It returns by how much the job's extras grow, or nil if the
-- step does not fit.
function Extras.addStep(job, name, sleep, result)
  local field = Layout.ExtraStep .. name
  if Extras.get(job, field) ~= '' then
    return 0
  end
  local before = tonumber(Extras.get(job, Layout.ExtraStepsBytes)) or 0
  local total = before + #name + #result + Layout.StepOverhead + (sleep and #Clock.nowText or 0)
  if total > Layout.MaxStepsBytes then
    return nil
  end
  local step = {order = before, at = Clock.now, ['until'] = sleep and Clock.after(sleep) or 0, result = result}
  return Extras.set(job, field, Layout.encodeStep(step)) + Extras.set(job, Layout.ExtraStepsBytes, Clock.text(total))
end

-- saveProgress saves a fraction and a checkpoint, leaving out either if it is ''. A save that one with a higher
-- sequence number has overtaken changes nothing. It returns by how much the job's extras grow.
function Extras.saveProgress(job, sequence, fraction, checkpoint)
  local progress = Layout.decodeProgress(Extras.get(job, Layout.ExtraProgress))
  if sequence and progress.lease == job.lease and sequence < progress.sequence then
    return 0
  end
  progress.fraction = fraction ~= '' and fraction or progress.fraction
  progress.lease = job.lease
  progress.sequence = sequence or 0
  local growth = Extras.set(job, Layout.ExtraProgress, Layout.encodeProgress(progress))
  if checkpoint ~= '' then
    growth = growth + Extras.set(job, Layout.ExtraCheckpoint, checkpoint)
  end
  return growth
end

return Extras
