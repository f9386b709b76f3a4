-- The workers seen lately, and the free slots that they add to their queues' demand.
local Clock = require('clock')
local Expirations = require('expirations')
local Keys = require('keys')
local Queues = require('queues')
local Rows = require('rows')

-- A row is named by a JetStream worker's session, or by HTTP and the worker's name.
local Workers = Rows.new(Keys.workers, {
  'title', '', 'queues', '', 'slots', 0, 'running', 0, 'free', 0, 'seen', 0,
})

Workers.HTTP = '/' -- also starts the token of an HTTP lease; no session has it

local REPORTED = 2000 -- a report of free slots expires after this long
local LISTED = 60000 -- and a silent worker is forgotten after this

-- queuesOf returns the queues whose names are in text, with spaces between.
function Workers.queuesOf(text)
  local queues = {}
  for name in string.gmatch(text, '%S+') do
    queues[#queues + 1] = name
  end
  Queues.load(queues)
  for i, name in ipairs(queues) do
    queues[i] = Queues.get(name)
  end
  return queues
end

local function setFree(worker, free)
  if free ~= worker.free then
    for _, queue in ipairs(Workers.queuesOf(worker.queues)) do
      Queues.touch(queue).demand = queue.demand + free - worker.free
      queue.idleWorkers = queue.idleWorkers + math.min(free, 1) - math.min(worker.free, 1)
    end
    worker.free = free
  end
end

-- report records that a worker is there, and how many tickets it has slots for.
function Workers.report(worker, title, queues, free)
  Workers.touch(worker)
  if queues ~= worker.queues then
    setFree(worker, 0)
  end
  worker.title = title
  worker.queues = queues
  worker.seen = Clock.now
  setFree(worker, free)
  Expirations.set(Expirations.WORKER, worker.name, Clock.now + REPORTED)
end

-- forget removes a worker that has stopped.
function Workers.forget(worker)
  setFree(Workers.touch(worker), 0)
  worker.seen = 0
  Expirations.clear(Expirations.WORKER, worker.name)
end

-- expire handles a worker that has not reported in time.
function Workers.expire(name)
  local worker = Workers.get(name)
  local holdsLeases = worker.running > 0 and string.sub(name, 1, 1) == Workers.HTTP
  if worker.seen + LISTED > Clock.now or holdsLeases then
    setFree(Workers.touch(worker), 0)
    Expirations.set(Expirations.WORKER, name, holdsLeases and Clock.now + LISTED or worker.seen + LISTED)
  else
    Workers.forget(worker)
  end
end

-- countLeases keeps count of an HTTP worker's leases. A JetStream worker reports its own.
function Workers.countLeases(header, delta)
  if string.sub(header.holder, 1, 1) == Workers.HTTP then
    local worker = Workers.touch(Workers.get(Workers.HTTP .. header.worker))
    worker.running = worker.running + delta
  end
end

function Workers.commit()
  Workers.save(function(worker) return worker.seen > 0 end)
end

return Workers
