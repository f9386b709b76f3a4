-- Reads a lease.
--
-- Arguments: the lease.
-- Reply: the time, and a list of the lease if it is valid (see leases.lua).
local Args = require('args')
local Clock = require('clock')
local Leases = require('leases')

local job = Leases.find({Args.text()})[1]
return {Clock.now, Leases.describe({job and {job} or nil})}
