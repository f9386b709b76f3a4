-- Reads ARGV from left to right, after the two arguments that every script takes.
local Args = {}

local position = 2

-- take returns the next n arguments.
function Args.take(n)
  position = position + n
  return unpack(ARGV, position - n + 1, position)
end

function Args.text()
  position = position + 1
  return ARGV[position]
end

-- place returns the index in ARGV of the next argument.
function Args.place()
  return position + 1
end

-- number returns nil for an empty argument.
function Args.number()
  return tonumber(Args.text())
end

-- list reads a count, and then calls read that many times.
function Args.list(read)
  local items = {}
  for i = 1, Args.number() do
    items[i] = read()
  end
  return items
end

return Args
