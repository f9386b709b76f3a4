-- Applies workers' reports. A success is all that most scripts see, and failures.lua has the other outcomes.
local Args = require('args')
local Clock = require('clock')
local Jobs = require('jobs')
local LeaseBatches = require('lease_batches')
local Leases = require('leases')
local Move = require('move')
local Queues = require('queues')
local Record = require('record')
local Redis = require('redis')
local Shard = require('shard')

local Attempts = {}

local QUICK = 50 -- milliseconds; a job this short counts towards its queue's pace

local ended = {} -- for metrics

-- note records that a running job's attempt has ended. It returns the entry, to which like jobs may be added.
function Attempts.note(job, outcome, dead)
  ended[#ended + 1] = {
    queue = Record.lane(job).queue.name, kind = job.class.kind, outcome = outcome,
    took = Clock.now - job.status.startedAt, jobs = 1, dead = dead,
  }
  return ended[#ended]
end

-- ended returns the attempts that this script has ended, for a reply.
function Attempts.ended()
  local texts = {}
  for i = 1, #ended do
    texts[i] = Layout.encodeEnded(ended[i])
  end
  return texts
end

local successes = {} -- by the status that they leave: {status, entry, queue, kind}, as of the last such job

local function succeed(job, result)
  local from, class = job.status, job.class
  local queue = (class.row or Record.lane(job)).queue
  local like = successes[from]
  if not like then
    like = {status = Move.status(from, 'succeeded', {holder = Layout.OutcomeSucceeded, startMicros = 0})}
    successes[from] = like
  end
  if like.queue == queue and like.kind == class.kind then
    like.entry.jobs = like.entry.jobs + 1
  else
    like.entry = Attempts.note(job, Layout.OutcomeSucceeded, false)
    like.queue = queue
    like.kind = class.kind
  end
  local status = like.status
  if #result > Layout.InlineResultBytes then
    local growth = require('extras').set(job, Layout.ExtraResult, result)
    status = Record.with(status, {extraBytes = status.extraBytes + growth})
  elseif result ~= '' then
    status = Record.with(status, {result = result})
  end
  Move.to(job, status)
end

local PLAIN = {outcome = Layout.OutcomeSucceeded, text = ''}

-- read takes reports from the arguments, and loads their jobs. The arguments are the job ids, joined; the leases,
-- joined; and a list of the reports that are not a plain success. Each of these is its place among the reports;
-- an outcome; the result, or the error as a JSON string; the wait, or '' for the backoff; the error's
-- fingerprint; and a checkpoint or ''.
function Attempts.read()
  local ids, leases = Args.take(2)
  local reports = {leases = leases, jobs = Jobs.load(Shard.split(ids))}
  for _ = 1, Args.number() do
    local place, outcome, text, wait, fingerprint, checkpoint = Args.take(6)
    reports[tonumber(place)] = {
      outcome = outcome, text = text, wait = tonumber(wait), fingerprint = fingerprint, checkpoint = checkpoint,
    }
  end
  local first = reports.jobs[1]
  if first then
    LeaseBatches.want(first.status.leaseBatch)
  end
  return reports
end

-- finish applies the reports that Attempts.read returned. A repeat of an accepted report is accepted.
-- It returns those that were refused, each with its place and whether its job is missing.
function Attempts.finish(reports)
  local jobs, leases, refused, sub = reports.jobs, reports.leases, {}, string.sub
  for i = 1, #jobs do
    local job, report = jobs[i], reports[i] or PLAIN
    local isLatest = job and job.lease == sub(leases, (i - 1) * Layout.IDWidth + 1, i * Layout.IDWidth)
    if not isLatest or not Leases.valid(job.status) then
      if not isLatest or job.status.holder ~= report.outcome then
        refused[#refused + 1] = Redis.named({place = i, missing = not job})
      end
    elseif report.outcome == Layout.OutcomeSucceeded then
      succeed(job, report.text)
    else
      require('failures').apply(job, report)
    end
  end
  for _, entry in ipairs(ended) do
    if entry.outcome == Layout.OutcomeSucceeded and entry.took < QUICK then
      Queues.pace(Queues.get(entry.queue), entry.jobs)
    end
  end
  return refused
end

return Attempts
