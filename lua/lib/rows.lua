-- Small rows of many kinds, in one hash. A script says which rows it will want, and the first one that it needs
-- brings all of those in one call. The rows that it touches are written back in one call too.
local Expirations = require('expirations')
local Redis = require('redis')

local KEY = Redis.prefix .. Layout.KeyRows
local NAMES = Redis.prefix .. Layout.KeyRowNames

local Rows = {KEY = KEY}

local WANTED = true
local texts = {[Layout.RowShard] = WANTED} -- by field: WANTED, its text, or false if there is no such row
local wanted = {Layout.RowShard}
local touched = {}

local function want(field)
  if texts[field] == nil then
    texts[field] = WANTED
    wanted[#wanted + 1] = field
  end
end

local function read(field)
  want(field)
  if texts[field] == WANTED then
    local found = Redis.many('HMGET', KEY, wanted)
    for i = 1, #wanted do
      texts[wanted[i]] = found[i]
    end
    wanted = {}
    if not texts[Layout.RowShard] then
      error(Layout.ErrorNoShard .. ' the key ' .. KEY .. ' is missing')
    end
  end
  return texts[field]
end

-- define completes the description of a kind of row, which has:
--
--   letter           starts the fields of its rows
--   decode, encode   from the layout
--   keep(row)        says at the commit whether to store a row or to delete it
--   prepare(row)     if given, completes a row that has been read
--   listed           is set if its names are kept for Rows.names
--
-- It adds want(name), get(name), and create(name) for a name that is known to be new.
-- A row that is not stored has only zero values.
function Rows.define(kind)
  local letter, cache = kind.letter, {}

  local function build(name, field, text)
    local row = kind.decode(text or '')
    row.name = name
    row.field = field
    row.kind = kind
    row.stored = text
    cache[name] = row
    if kind.prepare then
      kind.prepare(row)
    end
    return row
  end

  function kind.want(name)
    if not cache[name] then
      want(letter .. name)
    end
  end

  function kind.get(name)
    local row = cache[name]
    if row then
      return row
    end
    local field = letter .. name
    return build(name, field, read(field))
  end

  function kind.create(name)
    return build(name, letter .. name, false)
  end

  return kind
end

-- list returns the rows of some names.
function Rows.list(kind, names)
  for i = 1, #names do
    kind.want(names[i])
  end
  local rows = {}
  for i = 1, #names do
    rows[i] = kind.get(names[i])
  end
  return rows
end

-- names returns up to limit names of a listed kind, between two ends as ZRANGE BYLEX takes them.
-- With reversed it starts at the upper end.
function Rows.names(kind, from, to, limit, reversed)
  local letter = kind.letter
  from = from == '-' and '[' .. letter or string.sub(from, 1, 1) .. letter .. string.sub(from, 2)
  to = to == '+' and '(' .. string.char(string.byte(letter) + 1) or string.sub(to, 1, 1) .. letter .. string.sub(to, 2)
  local names
  if reversed then
    names = Redis.range(NAMES, to, from, 'BYLEX', 'REV', 'LIMIT', '0', limit)
  else
    names = Redis.range(NAMES, from, to, 'BYLEX', 'LIMIT', '0', limit)
  end
  for i = 1, #names do
    names[i] = string.sub(names[i], 2)
  end
  return names
end

-- touch marks a row for the next commit, and returns it.
function Rows.touch(row)
  if not row.touched then
    row.touched = true
    touched[#touched + 1] = row
  end
  return row
end

local function save(row)
  local kind, stored = row.kind, row.stored
  local text = kind.keep(row) and kind.encode(row) or false
  if text == stored then
    return
  elseif text then
    Redis.write('HSET', KEY, row.field, text)
  else
    Redis.write('HDEL', KEY, row.field)
  end
  if kind.listed and not stored then
    Redis.write('ZADD', NAMES, '0', row.field)
  elseif kind.listed and not text then
    Redis.write('ZREM', NAMES, row.field)
  end
  row.stored = text
end

-- commit sends the touched rows, with all else that is buffered.
function Rows.commit()
  local i = 1
  while touched[i] do -- saving one row may touch another
    touched[i].touched = false
    save(touched[i])
    i = i + 1
  end
  touched = {}
  Expirations.commit()
  Redis.flush()
end

-- defineCount defines a kind of row that is one number, and is deleted at 0.
function Rows.defineCount(letter, listed)
  return Rows.define({
    letter = letter, decode = Layout.decodeCount, encode = Layout.encodeCount, listed = listed,
    keep = function(row) return row.count > 0 end,
  })
end

return Rows
