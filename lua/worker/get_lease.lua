-- Reads a lease.
--
-- Arguments: the lease.
-- Reply: micros, the time; and leases (see leases.lua), which has it if it is valid; or cancelled.
local Args = require('args')
local Clock = require('clock')
local Leases = require('leases')
local Redis = require('redis')

local lease = Args.text()
local job = Leases.find({lease})[1]
local cancelled = not job and Leases.whyLost(lease) == Layout.RenewalCancelled
return Redis.named({micros = Clock.micros, leases = Leases.describe({job or nil}), cancelled = cancelled})
