-- The keys of the API's tokens, which are all in the first shard.
local Keys = require('keys')

local prefix = string.sub(Keys.shard, 1, -6)

return {
  rows = prefix .. 'tokens', -- hash by name: digest, role, tenant and creation time, joined by \31
  order = prefix .. 'token-order', -- sorted set: names, by a number that grows with each new token
  EPOCH = '', -- the field of rows that changes whenever a token goes, so that nodes read them all again
  DIGEST = 64, -- bytes at the start of a row
}
