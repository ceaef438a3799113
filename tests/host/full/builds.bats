# SPDX-License-Identifier: GPL-2.0-or-later
# The module as other tools and architectures see it.

load ../../lib/common

BATS_TEST_TIMEOUT=900

setup() {
	cd "$NSDUMP_TOP" || return
}

@test "checkpatch finds nothing in the module" {
	local linux

	linux=$(scripts/kernel source)
	# The record lists are X-macros, which no parentheses can enclose.
	"$linux/scripts/checkpatch.pl" --root="$linux" --terse --show-types --max-line-length=100 \
		--ignore CONSTANT_COMPARISON,COMPLEX_MACRO \
		--file module/*.[ch] tests/kunit/*.[ch]
}

@test "the module asks for no kernel's version, and compat.h alone reads the compile tests" {
	run -1 grep -rlE 'LINUX_VERSION_CODE|KERNEL_VERSION' --include='*.[ch]' module include tests/kunit
	run -0 grep -rl NSD_HAVE_ --include='*.[ch]' module include tests/kunit
	assert_equal "$output" module/compat.h
	diff <(grep -o 'NSD_HAVE_[A-Z_]*' module/compat.h | sort -u) \
		<(grep -o 'NSD_HAVE_[A-Z_]*' module/features.in | sort)
}

@test "a library that is installed after the first build gets its part built" {
	local out=$BATS_TEST_TMPDIR/build

	mkdir "$out"
	cp -a "$NSDUMP_BUILD"/{obj,gen} "$out"
	make -s "O=$out" BABELTRACE=no "$out/obj/layers.a"
	refute_contains "$(ar t "$out/obj/layers.a")" lttng/bt.o
	make -s "O=$out" "$out/obj/layers.a"
	assert_contains "$(ar t "$out/obj/layers.a")" lttng/bt.o
	make -q "O=$out" "$out/obj/layers.a"
}

@test "a build without Sysprof and babeltrace2 works, and says what it lacks" {
	local out=$BATS_TEST_TMPDIR/build capture=tests/fixtures/v1-profile.nsdump

	mkdir "$out"
	cp -a "$NSDUMP_BUILD"/{obj,gen} "$out"
	make -s "O=$out" PKG_CONFIG=false tools
	run -0 "$out/bin/nsdump" export -i "$capture" --format folded
	assert_contains "$output" render_reply
	run -1 "$out/bin/nsdump" export -i "$capture" -o "$out/profile.syscap"
	assert_contains "$output" 'this build has no Sysprof export'
	run -1 "$out/bin/nsdump" tree -i tests/fixtures/lttng/plain
	assert_contains "$output" 'this build cannot read CTF traces'
}
