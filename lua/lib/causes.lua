-- Groups dead jobs by their cause: a digest of the kind and of the fingerprint of the last error. A sorted set
-- counts each group, and an index of pages finds its jobs. No error's text is kept here.
local Keys = require('keys')
local Pages = require('pages')
local Redis = require('redis')

local Causes = {}

local names, deltas = {}, {}

function Causes.of(kind, fingerprint)
  return string.sub(redis.sha1hex(kind .. '\t' .. fingerprint), 1, 12)
end

function Causes.index(cause)
  return 'cause:' .. cause
end

-- count enters a batch of dead jobs, or with a sign of -1 takes it out.
function Causes.count(batch, cause, sign)
  names[#names + 1] = not deltas[cause] and cause or nil
  deltas[cause] = (deltas[cause] or 0) + sign * #batch
  Pages.count(Causes.index(cause), Pages.countByPage(batch), sign)
end

function Causes.commit()
  if #names == 0 then
    return
  end
  for i, before in ipairs(Redis.many('ZMSCORE', Keys.causes, names)) do
    local count = (tonumber(before) or 0) + deltas[names[i]]
    Redis.schedule(Keys.causes, names[i], tonumber(before), count > 0 and count)
  end
  names = {}
  deltas = {}
end

return Causes
