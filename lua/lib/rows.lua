-- Tables of small rows: a hash of tab-separated text, read once and written back at commit.
local Redis = require('redis')

local Rows = {}

local format, gmatch = string.format, string.gmatch

local layouts = {} -- made at first use, since a script may not read every table that it describes

-- newLayout lists the columns' names, and is a metatable that gives their default values.
local function newLayout(columns)
  local layout = {__index = {}}
  for i = 1, #columns, 2 do
    layout[(i + 1) / 2] = columns[i]
    layout.__index[columns[i]] = columns[i + 1]
  end
  layouts[columns] = layout
  return layout
end

-- Most columns are at their default, so a row holds only the others, and its metatable has the rest.
local function decode(columns, name, text)
  local layout = layouts[columns] or newLayout(columns)
  local row, spent = setmetatable({name = name, stored = text, touched = false}, layout), 0
  for at, value in gmatch(text or '', '()([^\t]+)') do
    local column = layout[at - spent] -- all before it that is not a value is a tab
    if column then
      row[column] = layout.__index[column] == '' and value or tonumber(value)
    end
    spent = spent + #value
  end
  return row
end

local function encode(columns, row)
  local parts = {}
  for i = 1, #columns, 2 do
    local value, default = row[columns[i]], columns[i + 1]
    if value == default then
      value = ''
    elseif default ~= '' then
      value = format(value % 1 == 0 and '%d' or '%.6f', value)
    end
    parts[(i + 1) / 2] = value
  end
  return table.concat(parts, '\t') .. '\t'
end

-- new describes a table. Columns alternate names and default values: 0 for a number, false
-- for an optional number and '' for text. A row that is not stored has only defaults,
-- so a column may be added at the end. prepare, if given, gets each batch of rows as it is read.
function Rows.new(key, columns, prepare)
  local rows = {}
  local cache, touched = {}, {}

  -- load reads many rows in one call, ahead of get.
  function rows.load(names)
    local missing = {}
    for i = 1, #names do
      if cache[names[i]] == nil then
        cache[names[i]] = false
        missing[#missing + 1] = names[i]
      end
    end
    if #missing == 0 then
      return
    end
    local fresh = Redis.many('HMGET', key, missing)
    for i = 1, #missing do
      fresh[i] = decode(columns, missing[i], fresh[i])
      cache[missing[i]] = fresh[i]
    end
    if prepare then
      prepare(fresh)
    end
  end

  function rows.get(name)
    if not cache[name] then
      rows.load({name})
    end
    return cache[name]
  end

  -- create returns a row of defaults, for a name that is known to be new.
  function rows.create(name)
    cache[name] = decode(columns, name, false)
    return cache[name]
  end

  -- touch marks a row for the next commit, and returns it.
  function rows.touch(row)
    if not row.touched then
      row.touched = true
      touched[#touched + 1] = row
    end
    return row
  end

  function rows.touched()
    return touched
  end

  -- save writes the touched rows for which keep holds, and deletes the others.
  -- directory, if given, is a sorted set of the names of the stored rows.
  function rows.save(keep, directory)
    for _, row in ipairs(touched) do
      local text = keep(row) and encode(columns, row)
      if text and text ~= row.stored then
        Redis.write('HSET', key, row.name, text)
      elseif row.stored and not text then
        Redis.write('HDEL', key, row.name)
      end
      if directory then
        Redis.schedule(directory, row.name, row.stored and '0', text and '0')
      end
      row.stored = text
      row.touched = false
    end
    touched = {}
  end

  return rows
end

return Rows
