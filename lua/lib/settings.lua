-- The settings of tenants and queues. A row keeps them as text, which is '' if none is set.
local Settings = {}

local decode, encode = Layout.decodeSettings, Layout.encodeSettings

Settings.decode = decode

-- apply returns settings with a change made. In a change, an empty setting stays as it is.
function Settings.apply(text, change)
  local settings = decode(text)
  for name, value in pairs(decode(change)) do
    if value == Layout.ClearSetting then
      settings[name] = ''
    elseif value ~= '' then
      settings[name] = value
    end
  end
  return (string.gsub(encode(settings), '\t+$', ''))
end

return Settings
