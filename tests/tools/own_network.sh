#!/usr/bin/env bash
# Runs a command on a network of its own, which nothing outside can reach. Whatever it starts ends with it.
set -euo pipefail

if (($$ != 1)); then
    as_user=(--map-current-user --keep-caps)
    ((EUID != 0)) || as_user=()
    exec timeout --signal=KILL 280 \
        unshare "${as_user[@]}" --net --uts --pid --mount-proc --kill-child "$0" "$@"
fi
PATH=$PATH:/usr/sbin
mount -t tmpfs private /run
touch /run/own-network
hostname localhost
ip link set lo up
# Open MPI 5 does not use loopback between hosts, and glibc resolves no name without another address.
ip link add near type veth peer name far
ip address add 192.0.2.1/24 dev near
ip link set near up
ip link set far up
# It stays the first process, which collects those that have lost their parents.
"$@" && exit
