-- Applies a change of settings to a row.
local Args = require('args')

local Settings = {}

-- change reads a list of: a column, and its value or '' to clear it.
function Settings.change(row)
  Args.list(function()
    local column, value = Args.take(2)
    row[column] = column == 'rate' and value or tonumber(value) or false
  end)
end

return Settings
