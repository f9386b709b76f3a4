package store

import "testing"

// Counting it twice would raise the recorded number of servers, and so the majority, for good.
func TestAReplicaThatHasReconnectedCountsOnce(t *testing.T) {
	online, prompt := parseInfo(`connected_slaves:3
slave0:ip=10.0.0.2,port=6379,state=online,offset=10,lag=40
slave1:ip=fd00::3,port=6379,state=online,offset=10,lag=5
slave2:ip=10.0.0.2,port=6379,state=online,offset=90,lag=0
`).replicas()
	same(t, "online and prompt", [2]int{online, prompt}, [2]int{2, 1})
}
