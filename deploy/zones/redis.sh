#!/bin/sh
# Starts a zone's Redis. Its configuration file is on the volume, because Sentinel makes Redis record its primary there.
# Each start keeps that replicaof line and writes the rest again, so that changed settings take effect.
#
# With the argument "first" it only marks the volume as that of the first primary.
set -eu
umask 077
trap 'exit 1' TERM # as process 1, a shell would ignore it
cd /data

fail() {
	echo "$*" >&2
	exit 1
}

# Prints the primary's address, as another zone's sentinel reports it. Fails if none does, or if it is this server.
other_primary() {
	for zone in "$ZONE_A" "$ZONE_B" "$ZONE_C"; do
		[ "$zone" != "$ADDRESS" ] || continue
		timeout 2 redis-cli -h "$zone" -p 26379 sentinel get-master-addr-by-name jobs 2>/dev/null |
			grep -Fx -e "$ZONE_A" -e "$ZONE_B" -e "$ZONE_C" | grep -Fxv "$ADDRESS" && return
	done
	return 1
}

case $ADDRESS in
"$ZONE_A" | "$ZONE_B" | "$ZONE_C") ;;
*) fail "ADDRESS is $ADDRESS: expected one of ZONE_A, ZONE_B and ZONE_C" ;;
esac

if [ "${1-}" = first ]; then
	[ "$ADDRESS" = "$ZONE_A" ] || fail "the first primary is in ZONE_A, where new sentinels look for it"
	[ ! -e redis.conf ] || fail "this Redis has been started before"
	touch redis.conf
	exit
fi

if [ -e redis.conf ]; then
	role=$(sed -n '/^replicaof /p' redis.conf)
else
	# A primary that came back empty would empty its replicas.
	echo "this Redis has no data, so it waits for a primary to follow; for a new deployment, see docs/deploying.md"
	until primary=$(other_primary); do sleep 1; done
	role="replicaof $primary 6379"
fi

# The replication backlog counts towards maxmemory, so it gets a sixteenth of that.
size=${MAXMEMORY%%[!0-9]*}
case ${MAXMEMORY#"$size"} in
[gG]*) backlog=$((size * 64))mb ;;
[mM]*) backlog=$((size * 64))kb ;;
[kK]*) backlog=$((size * 64)) ;;
*) backlog=$((size / 16)) ;;
esac
[ "$size" != 0 ] || backlog=256mb

cat /etc/ninesharp/redis.conf - <<END | dd of=redis.conf.new conv=fsync status=none
bind $ADDRESS
replica-announce-ip $ADDRESS
maxmemory $MAXMEMORY
repl-backlog-size $backlog
requirepass $REDISCLI_AUTH
masterauth $REDISCLI_AUTH
user ninesharp on >$NODE_PASSWORD ~ninesharp:* &ninesharp:* +@read +@write +@connection +@pubsub -@dangerous +eval +evalsha +time +wait +info
$role
END
grep -q '^appendonly ' redis.conf.new || fail "cannot read /etc/ninesharp/redis.conf, or it does not set appendonly"
mv redis.conf.new redis.conf
exec redis-server /data/redis.conf
