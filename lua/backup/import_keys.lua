-- Stores the idempotency keys that an export has as merged into unique jobs.
--
-- Arguments: see import.lua; then a list of: the job id, its tenant, the key's name, and the digest.
-- Reply: an answer for each.
local Args = require('args')
local Import = require('import')
local Jobs = require('jobs')
local KeyIndex = require('key_index')
local Record = require('record')
local Uniques = require('uniques')

Import.begin()

local answers = Args.list(function()
  local id, tenant, name, digest = Args.take(4)
  local job = Jobs.get(id)
  local owner, ownersDigest = KeyIndex.get(name)
  if owner == id and ownersDigest == digest then
    return Import.answer(Layout.AnswerDuplicate)
  elseif owner then
    return Import.answer(Layout.AnswerKeyConflict, owner)
  elseif not job or Record.lane(job).tenant.name ~= tenant or not job.class.unique then
    return Import.answer(Layout.AnswerMissing)
  end
  KeyIndex.put(name, id, digest)
  Uniques.noteKey(id, name)
  return Import.answer(Layout.AnswerCreated)
end)
Import.commit()
return answers
