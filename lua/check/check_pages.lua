-- Checks the next pages against their jobs, and counts those jobs afresh.
--
-- Arguments: see check.lua.
-- Reply: findings; and more, unless those were the last pages.
local Check = require('check')
local Clock = require('clock')
local Jobs = require('jobs')
local Pages = require('pages')
local Record = require('record')
local Recounts = require('recounts')
local Redis = require('redis')
local Shard = require('shard')

local LIMIT = 4

Check.resume()

local function checkPage(page)
  local byState = {open = 0, succeeded = 0, dead = 0, cancelled = 0, expired = 0}
  local byIndex, total = {}, 0
  for _, job in ipairs(Jobs.load(redis.call('LRANGE', Pages.KEY .. page, 0, -1))) do
    if job and job.page == page then
      local lane, state = Record.lane(job), job.status.state
      Recounts.count(job, lane, state, 1)
      total = total + 1
      byState[Pages.OF_STATE[state]] = byState[Pages.OF_STATE[state]] + 1
      local cause = state == 'dead' and Pages.ofCause(job.status.cause) or nil
      for _, index in ipairs({Pages.ofTenant(lane.tenant), cause}) do
        byIndex[index] = (byIndex[index] or 0) + 1
      end
    end
  end
  local score = tonumber(page) * Pages.SPAN
  local isMiscounted = false
  for index, count in pairs(byState) do
    local stored = Pages.countOf(page, index)
    if stored ~= count and Check.found('page %s counts %d %s jobs, and has %d', page, stored, index, count) then
      isMiscounted = true
    end
    Check.member(Pages.INDEX .. index, page, count > 0 and score)
  end
  if isMiscounted then
    Pages.setCounts(page, byState)
  end
  for index, count in pairs(byIndex) do
    Check.member(Pages.INDEX .. index, page, score + count)
  end
  Check.member(Pages.INDEX .. Pages.ALL, page, total > 0 and score)
end

local shard = Shard.change()
if shard.checkedUpTo == Recounts.ALL_PAGES then -- this is a repeat
  return Check.reply()
end
local from = shard.checkedUpTo == '' and '-inf' or Clock.text((tonumber(shard.checkedUpTo) + 1) * Pages.SPAN)
local pages = Redis.range(Pages.INDEX .. Pages.ALL, from, '+inf', 'BYSCORE', 'LIMIT', 0, LIMIT)
for _, page in ipairs(pages) do
  checkPage(page)
end
shard.checkedUpTo = pages[LIMIT] or Recounts.ALL_PAGES
return Check.reply({more = #pages == LIMIT})
