# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2034
# For the tests and the benchmark of time off the CPU, in a guest.

SLOW_DISK=/dev/nullb0
QUOTA_CGROUP=/sys/fs/cgroup/quota

# Each request to $SLOW_DISK takes 10 ms.
make_slow_disk() {
	local modules=${NSDUMP_KDIR%/*}/modules/kernel

	[[ -d /sys/module/configfs ]] || insmod "$modules"/fs/configfs/configfs.ko*
	[[ -b $SLOW_DISK ]] || insmod "$modules"/drivers/block/null_blk/null_blk.ko* irqmode=2 \
		completion_nsec=10000000 memory_backed=1 gb=1
}

make_quota_cgroup() {
	echo +cpu >/sys/fs/cgroup/cgroup.subtree_control
	mkdir -p "$QUOTA_CGROUP"
}

# in_quota_cgroup COMMAND...
in_quota_cgroup() (
	echo 0 >"$QUOTA_CGROUP/cgroup.procs"
	"$@"
)

# Whether the six threads of "waits park" are in their waits.
is_parked() {
	(($({ cat /proc/[0-9]*/task/*/stat 2>/dev/null || true; } | grep -c '(in_[a-z_]*) S') == 6))
}

# judge_split TRUTH FOLDED: takes the output of "waits split", and the folded wall time of its main
# thread. For each function it prints the function, the kind that should be under it, and that
# kind's true and recorded share of the whole in percent. The true one is by the kernel's accounts.
judge_split() {
	/run/busybox awk '
	BEGIN {
		kind["wait_for_mutex"] = "lock"; kind["sleep_briefly"] = "sleeping"
		kind["read_disk"] = "disk"; kind["run_under_quota"] = "throttled"; kind["work"] = "running"
	}
	NR == FNR {
		order[NR] = $1
		whole += $2
		truth[$1] = kind[$1] == "running" ? $3 : kind[$1] == "throttled" ? $2 - $3 : $2 - $3 - $4
		next
	}
	{
		seen = match($0, /;\[(lock|disk|throttled|runnable|sleeping|idle sleep)\] [0-9]+$/)
		seen = seen ? substr($0, RSTART + 2, RLENGTH - length($NF) - 4) : "running"
		for (name in kind)
			if ($0 ~ ";main;" name "[; ]" && kind[name] == seen)
				got[name] += $NF
	}
	END {
		for (i = 1; i in order; i++)
			printf "%s %s %.1f %.1f\n", order[i], kind[order[i]],
				100 * truth[order[i]] / whole, 100 * got[order[i]] / whole
	}' "$1" "$2"
}

# sum_folded EXTENDED-REGEX: of the counts of the lines of ./folded that match.
sum_folded() {
	{ grep -E "$1" folded || true; } | /run/busybox awk '{ sum += $NF } END { printf "%.0f\n", sum }'
}

# assert_near ACTUAL EXPECTED PERCENT
assert_near() {
	(($1 * 100 >= $2 * (100 - $3) && $1 * 100 <= $2 * (100 + $3) && $2 > 0)) ||
		fail "$1 is not within $3% of $2"
}
