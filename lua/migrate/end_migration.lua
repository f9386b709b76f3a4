-- Records that all of a shard's old data has been moved.
redis.call('HDEL', KEYS[1], Layout.FieldMigrating)
return 'ok'
