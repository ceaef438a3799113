# SPDX-License-Identifier: GPL-2.0-or-later
# kernels: 6.1 6.12
# soak: debug
# nsdump check. Each fault is made for real, or mocked in a mount namespace of its own.

load ../lib/guest
load ../lib/ids

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	# A copy, which finds neither a module nor a plugin beside itself.
	mkdir -p prefix/bin /lib/modules
	cp "$NSDUMP_BUILD/bin/nsdump" prefix/bin
	release=$(uname -r)
	release_regex=${release//+/.}
	# Debian's default, at which a user can sample nothing.
	paranoid=$(</proc/sys/kernel/perf_event_paranoid)
	echo 3 >/proc/sys/kernel/perf_event_paranoid
}

cleanup() {
	echo "$paranoid" >/proc/sys/kernel/perf_event_paranoid
	[[ -z ${switch:-} ]] || echo 1 >"$switch"
}

# check_after MOCK [OPTION...]: with an empty /lib/modules, and no babeltrace2, which is slow.
check_after() {
	run unshare --mount sh -ec "mount -t tmpfs none /lib/modules; $1"'
		PATH=/none exec prefix/bin/nsdump check --json "$@"' - "${@:2}"
}

# assert_finding TOPIC VERDICT REGEX: matches "FINDING", "cure": "CURE".
assert_finding() {
	assert_matches "$output" "\"$1\", \"verdict\": \"$2\", \"finding\": \"[^}]*$3"
}

@test "check: with the module loaded, all is well" {
	load_module
	run -0 nsdump check
	assert_matches "$output" 'ok +module +version [0-9.]+ is loaded'
	assert_matches "$output" 'ok +babeltrace2 +it finds the plugin'
	refute_contains "$output" holding
	assert_equal "${lines[-1]}" 'This machine can record.'
}

@test "check: a switch that silences the probe of mappings is named, here and by the recorder" {
	load_module
	for switch in /proc/sys/kernel/ftrace_enabled /sys/kernel/debug/kprobes/enabled; do
		echo 0 >"$switch"
		check_after true
		assert_finding holding limited "unnamed.*echo 1 >$switch"
		run -0 record_briefly capture /run/busybox true
		assert_matches "$output" "unnamed.*echo 1 >$switch"
		echo 1 >"$switch"
	done
}

@test "check: a user without privilege learns about the device and perf_event_paranoid" {
	load_module
	run -1 as_nobody env PATH=/none "$NSDUMP_BUILD/bin/nsdump" check --json
	assert_finding module limited 'no permission.*run as root'
	assert_finding bpf limited 'no Python frames.*may not load BPF.*run as root'
	assert_finding sampling failed "paranoid is 3,.*sysctl"
	assert_finding babeltrace2 limited 'not installed.*apt install babeltrace2'
	assert_equal "$(jq -r .verdict <<<"$output")" failed
}

@test "check: a container, and a rootless one" {
	load_module
	run -0 unshare --pid --fork --mount-proc env PATH=/none prefix/bin/nsdump check --json
	assert_finding container limited 'inside a container.*--pid=host'
	run -1 unshare --map-root-user env PATH=/none "$NSDUMP_BUILD/bin/nsdump" check --json
	assert_finding container limited 'inside a user namespace'
}

@test "check: no module and no headers" {
	unload_module
	check_after true
	assert_equal "$status" 0
	assert_finding module limited 'not loaded.*modprobe nsstatedump'
	assert_finding 'module file' limited 'none was found.*nsstatedump-dkms'
	assert_finding headers limited "missing.*apt install linux-headers-$release_regex"
	refute_contains "$output" signing
}

@test "check: a module for this kernel, and for another" {
	unload_module
	check_after true --module "$NSDUMP_MODULE"
	assert_finding 'module file' ok 'is for this kernel'
	refute_contains "$output" headers

	check_after "mkdir -p /lib/modules/4.19.0/updates/dkms /lib/modules/$release/build
		: >/lib/modules/4.19.0/updates/dkms/nsstatedump.ko.xz
		: >/lib/modules/$release/build/Makefile"
	assert_finding 'module file' limited "for kernel 4.19.0, and this is $release_regex.*dkms autoinstall"
	assert_finding headers ok installed

	sed 's/vermagic=6/vermagic=4/' "$NSDUMP_MODULE" >nsstatedump.ko
	check_after true
	assert_finding 'module file' limited "for kernel 4${release_regex:1}, .*make clean module"
}

@test "check: Secure Boot and lockdown" {
	local variable=/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c

	unload_module
	check_after "mount -t tmpfs none /sys/firmware; mkdir -p ${variable%/*}
		printf '\\6\\0\\0\\0\\1' >$variable" --module "$NSDUMP_MODULE"
	assert_finding signing limited 'Secure Boot is on.*it has none.*mokutil --import'
	check_after "mount -t tmpfs none /sys/kernel/security
		echo 'none [integrity] confidentiality' >/sys/kernel/security/lockdown"
	assert_finding signing limited 'locked down'
}

@test "check: a plugin that babeltrace2 does not find" {
	run env -u BABELTRACE_PLUGIN_PATH nsdump check --json
	assert_finding babeltrace2 limited "export BABELTRACE_PLUGIN_PATH=$NSDUMP_BUILD/plugin'"
}
