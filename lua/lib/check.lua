-- What the scripts of a check share. Each looks at a bounded part of the shard, and sees it at one instant.
--
-- Their first arguments are the check's token, and 1 to repair. They reply with a list of findings,
-- each a problem and whether it is repaired.
local Args = require('args')
local Clock = require('clock')
local Commit = require('commit')
local Expirations = require('expirations')
local Redis = require('redis')
local Rows = require('rows')
local Shard = require('shard')
local Tickets = require('tickets')

local Check = {}

local SILENCE = 60000 -- milliseconds after which a check counts as abandoned
local CLOCK_SLACK = 10000

local findings = {}

Check.findings = findings
Check.token = Args.text()
Check.repairs = Args.text() == '1'

-- keepAlive puts off the sweeper's end to the check.
function Check.keepAlive()
  Expirations.set(Expirations.CHECK, '', Clock.now + SILENCE)
end

function Check.resume()
  if Shard.row().check ~= Check.token then
    error(Layout.ErrorCheckReplaced)
  end
  Check.keepAlive()
end

-- found records a problem, and returns whether to repair it.
function Check.found(...)
  findings[#findings + 1] = Redis.named({problem = string.format(...), repaired = Check.repairs})
  return Check.repairs
end

-- lost records a problem that nothing can repair.
function Check.lost(...)
  findings[#findings + 1] = Redis.named({problem = string.format(...)})
end

-- number returns an id as users know it.
function Check.number(id)
  return Clock.text(tonumber(id, 16) or 0)
end

-- field checks a field of a row.
function Check.field(row, name, wanted)
  local isWrong = row[name] ~= wanted
  if isWrong and Check.found('row %s has %s %d, and should have %d', row.field, name, row[name], wanted) then
    Rows.touch(row)[name] = wanted
  end
end

-- member checks a member of a sorted set. With a score of false, it must not be there.
function Check.member(key, member, score)
  local actual = redis.call('ZSCORE', key, member)
  if (actual and tonumber(actual)) == score then
    return
  end
  local name = string.sub(key, #Redis.prefix + 1)
  if score and Check.found('%s lacks %s, or has it out of place', name, member) then
    Redis.write('ZADD', key, Clock.text(score), member)
  elseif not score and Check.found('%s has %s, and should not', name, member) then
    Redis.write('ZREM', key, member)
  end
end

local tickets

-- tickets returns the rows of all the tickets that are out.
function Check.tickets()
  if not tickets then
    local names = {}
    for _, member in ipairs(Redis.upTo(Expirations.KEY, Clock.text(Clock.now + CLOCK_SLACK), -1)) do
      if string.sub(member, 1, 1) == Expirations.TICKET then
        names[#names + 1] = string.sub(member, 2)
      end
    end
    tickets = Rows.list(Tickets, names)
  end
  return tickets
end

-- reply commits, and returns the findings with any other fields.
function Check.reply(fields)
  if Check.repairs then
    Commit.last()
  else
    Rows.commit()
  end
  fields = fields or {}
  fields.findings = findings
  return Redis.named(fields)
end

return Check
