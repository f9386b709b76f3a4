-- The API's tokens, which are all in the first shard.
--
-- Keys.tokens is a hash of rows by name. A row is the token's hash, role, tenant and creation time.
-- Keys.tokenOrder is a sorted set of the names, scored by a number that is higher for each new token.
return {
  SEPARATOR = '\31', -- between the fields of a row
  HASH_WIDTH = 64,
  -- The field of Keys.tokens that changes whenever a token is deleted, so that nodes read them all again.
  EPOCH = '',
}
