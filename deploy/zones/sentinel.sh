#!/bin/sh
# Starts a zone's sentinel. Its configuration file is on the volume, because it records the primary, its peers and its
# votes there. Each start keeps those lines and writes the rest again, so that changed settings take effect.
set -eu
umask 077
cd /data

state="sentinel monitor jobs $ZONE_A 6379 2"
if [ -e sentinel.conf ]; then
	state=$(grep -E '^sentinel (monitor|myid|[a-z]+-epoch|known-[a-z]+) ' sentinel.conf)
fi

dd of=sentinel.conf.new conv=fsync status=none <<END
$state
bind $ADDRESS
port 26379
sentinel announce-ip $ADDRESS
sentinel down-after-milliseconds jobs 3000
sentinel failover-timeout jobs 10000
sentinel auth-pass jobs $REDISCLI_AUTH
requirepass $REDISCLI_AUTH
user ninesharp on >$NODE_PASSWORD +@connection +sentinel|master +sentinel|get-master-addr-by-name
END
mv sentinel.conf.new sentinel.conf
exec redis-server /data/sentinel.conf --sentinel
