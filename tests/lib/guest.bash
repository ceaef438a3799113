# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# For bats files that run in a guest. A test fails if the kernel complained while it ran.
# Files share one boot, so each must leave the system as it found it; the module may stay loaded.

if [[ ! -f /run/guest/settings ]]; then
	echo "this test loads kernel code and runs only in a guest; use scripts/run-tests" >&2
	exit 1
fi

# shellcheck source=tests/lib/common.bash
. "${BASH_SOURCE[0]%/*}/common.bash"

# Only a hang may reach these, on however slow a host.
# shellcheck disable=SC2034
case $NSDUMP_KERNEL in
debug) WAIT_TIMEOUT=900 BATS_TEST_TIMEOUT=2400 ;;
*) WAIT_TIMEOUT=300 BATS_TEST_TIMEOUT=1200 ;;
esac

# load_module [PARAMETER=VALUE...]: afterwards the module is loaded with just these parameters.
# shellcheck disable=SC2120
load_module() {
	local parameters path

	if [[ -d /sys/module/nsstatedump ]]; then
		# The sysfs directory's inode tells whether a test has reloaded the module by hand.
		path=$(/run/busybox stat -c %i /sys/module/nsstatedump)
		read -r parameters 2>/dev/null </run/module-parameters || true
		[[ ${parameters:-} != "$path:$*" ]] || return 0
		unload_module
	fi
	insmod "$NSDUMP_MODULE" "$@"
	echo "$(/run/busybox stat -c %i /sys/module/nsstatedump):$*" >/run/module-parameters
}

module_is_unused() {
	[[ $(</sys/module/nsstatedump/refcnt) == 0 ]]
}

unload_module() {
	[[ -d /sys/module/nsstatedump ]] || return 0
	wait_until module_is_unused
	rmmod nsstatedump
}

# Where the tasks come from, in the files that run with either: "module" or "bpf".
export SOURCE=${SOURCE:-module}

# prepare_source: afterwards $SOURCE is also the one that "auto" finds.
prepare_source() {
	if [[ $SOURCE == module ]]; then load_module; else unload_module; fi
}

# as_nobody COMMAND...: with no privilege at all.
as_nobody() {
	setpriv --reuid=65534 --regid=65534 --clear-groups "$@"
}

# Guests run without address randomisation, for speed. This turns it on until the test ends.
randomize_addresses() {
	echo 2 >/proc/sys/kernel/randomize_va_space
	teardown_checks+=(fix_addresses)
}

fix_addresses() {
	echo 0 >/proc/sys/kernel/randomize_va_space
}

# allow_kernel_log EXTENDED-REGEX: this test provokes such lines on purpose.
allow_kernel_log() {
	allowed_log+=${allowed_log:+|}$1
}

# Reads, checks and clears the kernel's log. The module may log nothing at error level or worse.
check_kernel_log() {
	local log line
	local reports='WARNING:|BUG[: ]|Oops|KASAN|UBSAN|INFO: |kmemleak: |general protection fault'

	reports+='|cut here|refcount_t:|list_(add|del) corruption|Out of memory|^<[0-3]>.*nsstatedump'
	log=$(/run/busybox dmesg -c -r -s 4194304) || return
	[[ $log =~ ${reports/^/} ]] || return 0
	line=$(grep -E "$reports" <<<"$log" |
		grep -vE "INFO: NMI handler|kmemleak: (Kernel memory|Automatic)${allowed_log:+|$allowed_log}") ||
		true
	[[ -z $line ]] || fail "the kernel reported: $line"$'\n'"$(tail -n 300 <<<"$log")"
}

teardown_checks+=(check_kernel_log)
