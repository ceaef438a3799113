# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# The containers of the demo and the labs. For use in a guest.

PATH=$PATH:$NSDUMP_BUILD/tests/programs/workloads

# container NAME COMMAND...: runs COMMAND as process 1 of new PID, mount and UTS namespaces.
container() {
	unshare --pid --fork --kill-child --mount-proc --uts \
		bash -c 'echo "$0" >/proc/sys/kernel/hostname && exec "$@"' "$@"
}
export -f container

# Starts "db", and "web" with "sandbox" inside it; each has one busy process.
start_containers() {
	local name

	(
		container db demo-busy database 10 &
		container web bash -c 'container sandbox demo-busy worker 40 &
			exec demo-busy server 20' &
	) </dev/null
	for name in database server worker; do
		until pgrep -x "$name" >/dev/null; do
			sleep 0.1
		done
	done
}

# Runs the container "cache" as a restart policy would. Lab 5 asks why it dies, so read on later.
run_cache() {
	local cgroup=/sys/fs/cgroup/cache run

	echo +memory >/sys/fs/cgroup/cgroup.subtree_control
	mkdir -p $cgroup
	echo "${CACHE_LIMIT:-16M}" >$cgroup/memory.max
	for run in 1 2 3; do
		# shellcheck disable=SC2016
		container cache bash -c 'echo 0 >"$0/cgroup.procs" && exec demo-leak cached' \
			$cgroup 2>/dev/null && break
		echo "cache: run $run died"
	done
	rmdir $cgroup
}
export -f run_cache

# shop NAME: one copy of the shop, in the cgroup of that name.
shop() {
	# shellcheck disable=SC2016
	container "$1" bash -c 'echo 0 >"/sys/fs/cgroup/$0/cgroup.procs" && exec demo-shop 4' "$1"
}

# Runs three copies of one container. Lab 6 asks why each is slow, so read on later.
run_shops() {
	local modules=${NSDUMP_KDIR%/*}/modules/kernel

	[[ -d /sys/module/configfs ]] || insmod "$modules"/fs/configfs/configfs.ko*
	[[ ! -d /sys/module/null_blk ]] || rmmod null_blk
	insmod "$modules"/drivers/block/null_blk/null_blk.ko* irqmode=2 completion_nsec=80000000
	echo '+cpu +memory' >/sys/fs/cgroup/cgroup.subtree_control
	mkdir -p /sys/fs/cgroup/shop-{a,b,c}
	echo "${SHOP_QUOTA:-10000} 100000" >/sys/fs/cgroup/shop-a/cpu.max
	{
		shop shop-a &
		CATALOG=/dev/nullb0 shop shop-b &
		WAREHOUSE_MS=20 shop shop-c &
		wait
	} | sort
	rmmod null_blk
	rmdir /sys/fs/cgroup/shop-{a,b,c}
}
export -f shop run_shops
