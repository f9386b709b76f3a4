-- Redis runs Lua 5.1. The scripts' require calls are resolved when they are loaded.
std = "lua51"
read_globals = { "redis", "KEYS", "ARGV", "Layout" }
max_line_length = 120
