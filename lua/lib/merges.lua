-- Merges new jobs into the waiting ones that hold their unique keys. An item is as enqueue.lua reads it.
local Clock = require('clock')
local Commit = require('commit')
local Jobs = require('jobs')
local Keys = require('keys')
local Lanes = require('lanes')
local Move = require('move')
local Record = require('record')
local Redis = require('redis')
local Uniques = require('uniques')

local Merges = {}

local holders = {} -- ids, by the name of the key
local replaced, replacements = {}, {} -- ids; and by id, the last item

-- load gives each item that has a unique key its name, and finds the jobs that hold them.
function Merges.load(items)
  local names, ids = {}, {}
  for _, item in ipairs(items) do
    if item.options.unique then
      item.unique = Uniques.name({body = Record.newBody('', '', '', item.spec)}, Lanes.get(item.options.lane).tenant)
      names[#names + 1] = item.unique
    end
  end
  for i, id in ipairs(Redis.many('HMGET', Keys.uniques, names)) do
    ids[#ids + 1] = id and not holders[names[i]] and id or nil
    holders[names[i]] = id
  end
  -- A request merged into a job that can no longer start would be lost with it.
  for _, job in ipairs(Jobs.load(ids)) do
    if job.header.expiresAt ~= '' and tonumber(job.header.expiresAt) < Clock.now then
      holders[Uniques.name(job, Lanes.get(job.header.lane).tenant)] = nil
      Move.to({job}, 'expired', {})
    end
  end
end

function Merges.holder(item)
  return holders[item.unique]
end

-- merge returns the id of the job that an item is merged into, if there is one.
function Merges.merge(item)
  local id = holders[item.unique]
  if id and item.digest then
    Uniques.noteKey(id, item.key)
  end
  if id and item.options.replaces then
    replaced[#replaced + 1] = not replacements[id] and id or nil
    replacements[id] = item
  end
  return id
end

function Merges.hold(item, id)
  holders[item.unique] = id
  Uniques.hold(item.unique, id)
end

local function replace(job, item)
  local runAt, details = Clock.read(item.when), Record.details(job)
  details.firstRun = Clock.text(runAt) -- it has not started
  Record.setDetails(job, details)
  Redis.write('HSET', Keys.payloads, job.id, item.payload)
  Move.to({job}, 'waiting', {
    kilobytes = Record.kilobytes(job, item.payload),
    expiresAt = item.options.expiry ~= '' and Clock.text(Clock.read(item.options.expiry, runAt)) or nil,
  }, runAt)
end

-- finish applies the replacements, once the jobs that this script made are stored.
function Merges.finish()
  if #replaced > 0 then
    Commit.step()
    for _, job in ipairs(Jobs.load(replaced)) do
      replace(job, replacements[job.id])
    end
  end
end

return Merges
