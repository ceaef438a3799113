# SPDX-License-Identifier: GPL-2.0-or-later
# Kernels that lack something: the module builds, or says what is missing.

load ../../lib/common

# shellcheck disable=SC2034
BATS_TEST_TIMEOUT=1800

kernel_make() {
	env -u MAKEFLAGS -u MAKELEVEL make -s -C "$linux" "O=$tree" ARCH=x86 "$@"
}

# The smallest 32-bit kernel that has modules and relay.
setup_file() {
	export linux tree=$BATS_FILE_TMPDIR/kernel copy=$BATS_FILE_TMPDIR/module

	linux=$("$NSDUMP_TOP/scripts/kernel" source)
	kernel_make tinyconfig
	printf 'CONFIG_%s=y\n' MODULES RELAY >>"$tree/.config"
	kernel_make olddefconfig
	kernel_make modules_prepare
	mkdir "$copy"
	cp -r "$NSDUMP_TOP"/{Kbuild,VERSION,module,include} "$copy"
}

@test "the module builds without PID namespaces, cgroups, tracepoints, kprobes or SMP" {
	run -1 grep -E '^CONFIG_(PID_NS|CGROUPS|TRACEPOINTS|KPROBES|SMP|64BIT)=' "$tree/.config"
	kernel_make "M=$copy" KCFLAGS=-Werror nsstatedump.o

	run -0 nm --undefined-only "$copy/nsstatedump.o"
	assert_contains "$output" relay_open
	run -1 grep -E 'tracepoint|kretprobe|put_pid_ns|kernfs|__u?(div|mod)di3' <<<"$output"
}

@test "without relay, the build names the option" {
	echo '#undef CONFIG_RELAY' >"$BATS_TEST_TMPDIR/undo.h"
	run ! kernel_make "M=$copy" "KCFLAGS=-include $BATS_TEST_TMPDIR/undo.h" module/main.o
	assert_contains "$output" 'nsstatedump needs a kernel with CONFIG_RELAY'
}

# with_header NAME SED-SCRIPT TARGET: builds as if the kernel's header had been edited so.
with_header() {
	local original=$linux/include/$1

	[[ -f $original ]] || original=$tree/include/generated/uapi/$1
	mkdir -p "$BATS_TEST_TMPDIR/${1%/*}"
	sed "$2" "$original" >"$BATS_TEST_TMPDIR/$1"
	kernel_make "M=$copy" "NOSTDINC_FLAGS=-nostdinc -I$BATS_TEST_TMPDIR" KCFLAGS=-Werror "$3"
}

@test "without the interfaces of Linux 5.10, the build names that kernel" {
	run ! with_header linux/capability.h 's/ perfmon_capable(/ other_capable(/' module/main.o
	assert_contains "$output" 'nsstatedump needs Linux 5.10 or later'
}

@test "new interfaces under an old version number are used" {
	with_header linux/version.h 's/LINUX_VERSION_CODE .*/LINUX_VERSION_CODE KERNEL_VERSION(4, 18, 0)/' \
		module/holds.o
	grep -q NSD_HAVE_INODE_GET_MTIME "$copy/kernel-features.h"
}

@test "an old interface under a new version number is used" {
	with_header linux/timer.h '/^static inline int del_timer_sync/,/^}/d; s/int timer_delete_sync(/int del_timer_sync(/' \
		module/feed.o
	run -0 nm --undefined-only "$copy/module/feed.o"
	assert_contains "$output" del_timer_sync
}
