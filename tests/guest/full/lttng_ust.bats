# SPDX-License-Identifier: GPL-2.0-or-later
# kernels: 6.12
# The ids filter on a real LTTng-UST trace of short-lived containers. Each runs grep, which prints
# its own ids from the host's /proc while LTTng traces its calls of malloc().

load ../../lib/guest
load ../../lib/events

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	load_module
	cat >session <<-'END'
		# Runs a command for each argument in a tracing session that has a daemon of its own.
		set -e
		mount -t tmpfs none /run
		mount -t tmpfs none /dev/shm
		lttng-sessiond --no-kernel --daemonize
		trap 'kill "$(cat /run/lttng/lttng-sessiond.pid)"' EXIT
		lttng create --output="$PWD/trace"
		lttng enable-event --userspace lttng_ust_libc:malloc
		lttng add-context --userspace --type=vtid --type=pid_ns
		lttng start
		for wrapper; do
			$wrapper env LTTNG_UST_REGISTER_TIMEOUT=-1 LD_PRELOAD=liblttng-ust-libc-wrapper.so.1 \
				grep NSpid /proc/self/status >>truth
		done
		lttng destroy
	END
}

# follow COMMAND...: runs it while nsdump-read follows.
follow() {
	local reader

	spawn nsdump-read --source=module --follow >capture
	reader=$!
	wait_until test -s capture
	HOME=$PWD "$@"
	kill -INT "$reader"
	wait "$reader"
}

assert_joined() {
	bt_json trace -c filter.nsstatedump.ids -p 'capture="capture"' >events 2>warnings
	assert_equal "$(<warnings)" ''
	assert_equal "$(jq -r '.context | select(.nsdump_vtid == .nsdump_vpid) |
		"\(.nsdump_match) \(.nsdump_name) \(.nsdump_vtids | join(" "))"' events | uniq)" \
		"$(sed 's/NSpid:/exact grep/; s/\t/ /g' truth)"
	assert_equal "$(jq -c '.context | [.vtid == .nsdump_vtid, .pid_ns == .nsdump_ns]' events | sort -u)" \
		'[true,true]'
}

@test "containers that all have a pid 1 are told apart, after they are gone" {
	local box='unshare --pid --fork'

	follow unshare --mount sh session "$box" "$box" "$box $box" "$box" ''
	assert_equal "$(awk '{ print NF - 1 }' truth | xargs)" '2 2 3 2 1'
	assert_joined
}

@test "a session inside a container with its own monotonic clock" {
	follow unshare --mount --pid --time --monotonic 100000 --fork sh session '' ''
	assert_equal "$(awk '{ print NF - 1 }' truth | xargs)" '2 2'
	assert_joined
}
