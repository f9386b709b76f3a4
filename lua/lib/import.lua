-- What the scripts of an import share. They also store what a migration reads from an older format.
local Args = require('args')
local Commit = require('commit')
local KeyIndex = require('key_index')
local Queues = require('queues')
local Redis = require('redis')
local Rows = require('rows')

local Import = {}

-- begin takes from the arguments 1 for a migration, which is never refused for want of room: it frees as much as
-- it takes. A node that is still migrating after another has finished must not bring back a job that has gone since.
function Import.begin()
  Import.isMigration = Args.text() == '1'
  Redis.refuseWhenFull = not Import.isMigration
  if Import.isMigration and not redis.call('HGET', KEYS[1], Layout.FieldMigrating) then
    error(Layout.ErrorMigrated)
  end
end

function Import.admit(queue, tenantName)
  return Queues.admit(queue, tenantName) or Import.isMigration
end

-- answer returns what became of an item: an answer from the layout, and the id of any job that is in its way.
function Import.answer(answer, id)
  return Redis.named({answer = answer, id = id})
end

function Import.commit()
  Commit.last()
  if KeyIndex.grow() then
    Rows.commit()
  end
end

return Import
