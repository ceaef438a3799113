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

@test "on Linux 5.4, the build names the oldest kernel that works" {
	mkdir "$BATS_TEST_TMPDIR/linux"
	sed 's/LINUX_VERSION_CODE .*/LINUX_VERSION_CODE KERNEL_VERSION(5, 4, 0)/' \
		"$tree/include/generated/uapi/linux/version.h" >"$BATS_TEST_TMPDIR/linux/version.h"
	run ! kernel_make "M=$copy" "NOSTDINC_FLAGS=-nostdinc -I$BATS_TEST_TMPDIR" module/main.o
	assert_contains "$output" 'nsstatedump needs Linux 5.10 or later'
}
