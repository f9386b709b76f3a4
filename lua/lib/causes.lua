-- Groups dead jobs by their cause: a digest of the kind and of the fingerprint of the last error. A sorted set
-- counts each group, and an index of pages finds its jobs. No error's text is kept here.
local Pages = require('pages')
local Redis = require('redis')

local Causes = {KEY = Redis.prefix .. Layout.KeyCauses}

local deltas = {}

function Causes.of(kind, fingerprint)
  return string.sub(redis.sha1hex(kind .. '\t' .. fingerprint), 1, 12)
end

-- count enters a dead job, or with a delta of -1 takes it out.
function Causes.count(job, delta)
  local cause = job.status.cause
  deltas[cause] = (deltas[cause] or 0) + delta
  Pages.count(Pages.ofCause(cause), job.page, delta)
end

function Causes.commit()
  local causes = {}
  for cause in pairs(deltas) do
    causes[#causes + 1] = cause
  end
  for i, score in ipairs(Redis.many('ZMSCORE', Causes.KEY, causes)) do
    local before = tonumber(score or 0)
    Redis.schedule(Causes.KEY, causes[i], before, math.max(0, before + deltas[causes[i]]))
  end
  deltas = {}
end

return Causes
