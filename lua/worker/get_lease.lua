-- Reads a lease.
--
-- Arguments: the lease.
-- Reply: micros, the time; and leases (see leases.lua), which has it if it is valid.
local Args = require('args')
local Clock = require('clock')
local Leases = require('leases')
local Redis = require('redis')

local job = Leases.find({Args.text()})[1]
return Redis.named({micros = Clock.micros, leases = Leases.describe({job or nil})})
