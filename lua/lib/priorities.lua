-- Shares a queue's starts among its priorities, 16 : 4 : 1, by smooth weighted rotation. Each
-- priority that has a job ready earns its weight in credit, and the richest pays for the start.
-- Credit outlasts a lull, so priorities that are ready only now and then still get their share.
local Priorities = {
  -- Each has the letter that ends a lane's name, and names its columns in a queue's row.
  {letter = 'h', weight = 16, ready = 'readyHigh', credit = 'creditHigh', virtualClock = 'virtualClockHigh'},
  {letter = 'n', weight = 4, ready = 'readyNormal', credit = 'creditNormal', virtualClock = 'virtualClockNormal'},
  {letter = 'l', weight = 1, ready = 'readyLow', credit = 'creditLow', virtualClock = 'virtualClockLow'},
}

Priorities.byLetter = {h = Priorities[1], n = Priorities[2], l = Priorities[3]}

-- choose returns the priority that goes next among contenders, a string of letters.
function Priorities.choose(queue, contenders)
  local best, most
  for i = 1, #contenders do
    local priority = Priorities.byLetter[string.sub(contenders, i, i)]
    local credit = queue[priority.credit] + priority.weight
    if not best or credit > most then
      best = priority
      most = credit
    end
  end
  return best
end

local BOUND = 21 * 64 -- refunds are not exact, and must not add up

-- charge records that a priority got n starts while contenders were ready. A negative n refunds them.
function Priorities.charge(queue, winner, contenders, n)
  local total = 0
  for i = 1, #contenders do
    local priority = Priorities.byLetter[string.sub(contenders, i, i)]
    if priority ~= winner then
      queue[priority.credit] = math.max(-BOUND, math.min(BOUND, queue[priority.credit] + n * priority.weight))
      total = total + priority.weight
    end
  end
  queue[winner.credit] = math.max(-BOUND, math.min(BOUND, queue[winner.credit] - n * total))
end

return Priorities
