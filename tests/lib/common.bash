# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2034,SC2154
# For every bats file: "load ../lib/common", or "load ../lib/guest", which includes it.
#
# teardown() belongs to these helpers. A file that has more to undo defines cleanup() instead.

bats_require_minimum_version 1.8.0

: "${NSDUMP_TOP:=$(cd "${BASH_SOURCE[0]%/*}/../.." && pwd -P)}"
: "${NSDUMP_BUILD:=$NSDUMP_TOP/build}"
[[ $PATH == "$NSDUMP_BUILD/bin:"* ]] || PATH=$NSDUMP_BUILD/bin:$PATH
export NSDUMP_TOP NSDUMP_BUILD BABELTRACE_PLUGIN_PATH=$NSDUMP_BUILD/plugin
WORKLOADS=$NSDUMP_BUILD/tests/programs/workloads
# Only a guest loads kernel code.
[[ -f /run/guest/settings ]] || export NSDUMP_NO_BPF=1

# Seconds. A file may set another limit after loading this.
BATS_TEST_TIMEOUT=300
WAIT_TIMEOUT=120

spawned=()

# fail MESSAGE...
fail() {
	echo "$*" >&2
	return 1
}

# assert_equal ACTUAL EXPECTED
assert_equal() {
	[[ $1 == "$2" ]] || fail "expected: $2"$'\n'"     got: $1"
}

# assert_contains TEXT PART
assert_contains() {
	[[ $1 == *"$2"* ]] || fail "expected to find: $2"$'\n'"in: $1"
}

# refute_contains TEXT PART
refute_contains() {
	[[ $1 != *"$2"* ]] || fail "expected not to find: $2"$'\n'"in: $1"
}

# assert_matches TEXT EXTENDED-REGEX
assert_matches() {
	[[ $1 =~ $2 ]] || fail "expected to match: $2"$'\n'"got: $1"
}

# pause SECONDS: sleep(1) without starting a program, which is slow under emulation.
pause() {
	[[ -n ${pause_fd:-} ]] || exec {pause_fd}<> <(:)
	read -r -t "$1" -u "$pause_fd" || true
}

# wait_until COMMAND...: repeats COMMAND until it succeeds; fails after $WAIT_TIMEOUT seconds.
wait_until() {
	local deadline=$((SECONDS + WAIT_TIMEOUT))

	until "$@"; do
		if ((SECONDS >= deadline)); then
			fail "still false after $WAIT_TIMEOUT seconds: $*"
			return
		fi
		pause 0.1
	done
}

# spawn COMMAND...: starts COMMAND in the background, as $!. Unlike after a plain "&", it can be
# sent SIGINT, bats does not wait for it, and its process group is killed when the test ends.
spawn() {
	set -m
	"$@" <&0 3>&- 4>&- &
	set +m
	spawned+=($!)
}

kill_spawned() {
	local pid

	for pid in "${spawned[@]}"; do
		kill -KILL -- "-$pid" 2>/dev/null || true
		wait "$pid" 2>/dev/null || true
	done
	spawned=()
}

# need_public_data PATH: sets $PUBLIC_DATA to $NSDUMP_PUBLIC_DATA, a folder of third-party captures
# that must have PATH. They are not in the repository, so without the variable the test skips.
need_public_data() {
	PUBLIC_DATA=${NSDUMP_PUBLIC_DATA:-}
	[[ -n $PUBLIC_DATA ]] || skip "no third-party captures; set NSDUMP_PUBLIC_DATA"
	[[ -e $PUBLIC_DATA/$1 ]] || fail "NSDUMP_PUBLIC_DATA has no $1"
}

teardown_checks=(kill_spawned)

teardown() {
	local check result=0

	if declare -F cleanup >/dev/null; then
		cleanup || result=1
	fi
	for check in "${teardown_checks[@]}"; do
		"$check" || result=1
	done
	return "$result"
}
# A file's own teardown() would silently turn the checks off.
readonly -f teardown
