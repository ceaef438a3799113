# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2034,SC2154
# For tests of Java's frames. In a guest, load it after record.bash.

CLASSES=$NSDUMP_BUILD/tests/programs/java
STEP=$CLASSES/step
IN_CLASSES=(-Xmx64m -cp "$CLASSES" "-Djava.library.path=$CLASSES")

setup() {
	work=$BATS_TEST_TMPDIR
	cd "$work" || return
}

# use_jdk VERSION: sets $jdk to its folder.
use_jdk() {
	jdk=${NSDUMP_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/nsstatedump}/conda-openjdk-$1/env/lib/jvm
	[[ $1 != 17 ]] || jdk=/usr/lib/jvm/java-17-openjdk-amd64
}

# Makes $jdk a copy whose libjvm.so has no symbol table.
strip_jdk() {
	local file

	mkdir -p "$work/jdk/bin"
	cp -rs "$jdk"/{lib,conf} "$work/jdk"
	for file in bin/java lib/libjli.so lib/server/libjvm.so; do
		cp --remove-destination "$jdk/$file" "$work/jdk/$file"
	done
	jdk=$work/jdk
	strip "$jdk/lib/server/libjvm.so"
}

# judge FOLDER: sets $whole, $wrong and $other from its files "paths" and "samples".
judge() {
	read -r whole wrong other < <(awk -f "$NSDUMP_TOP/tests/lib/judge-java.awk" "$1"/{paths,samples})
}

# assert_whole_stacks FOLDER PERCENT: none is wrong, and so many of at least 50 are whole.
assert_whole_stacks() {
	judge "$1"
	((wrong == 0 && whole >= 50 && whole * 100 >= (whole + other) * $2)) ||
		fail "$whole whole, $wrong wrong, $other other"$'\n'"$(
			grep -Ev '^native|Compiler|[ ;]shop\.[A-Za-z]*\.main' "$1/samples" | cut -c -400 | head -n 20)"
}

# assert_frames FOLDER REGEX: some stack matches, without the marks of its language.
assert_frames() {
	sed 's/ (inferred)//g; s/ \[java[^;]*\]//g' "$1/samples" | grep -E "$2" >/dev/null || fail "no stack has $2"
}

# On the host.

# step BURSTS STEPS DELAY_MS DAMAGE JAVA-ARGUMENT...
step() {
	rm -f ready
	"$STEP" "${@:1:4}" "$jdk/bin/java" "${IN_CLASSES[@]}" "${@:5}"
}

check_interpreter() {
	step 10 500 0 0 -Xint shop.Shop
	assert_whole_stacks . 99
}

# The methods that are kept from the compiler bring in the adapters.
check_c1() {
	step 50 150 0 0 -XX:TieredStopAtLevel=3 '-XX:CompileCommand=exclude,*::price*' shop.Shop
	assert_whole_stacks . 97
}

# check_c2 COLLECTOR [PERCENT]
check_c2() {
	step 150 50 0 0 "-XX:+Use$1GC" shop.Shop
	assert_whole_stacks . "${2:-97}"
}

check_deoptimized() {
	step 10 20 0 0 -Xbatch '-XX:CompileCommand=dontinline,*::stay' shop.Stale
	assert_whole_stacks . 99
	assert_frames . 'compiled:[0-9]+;shop.Stale.inlined:[0-9]+;shop.Stale.stay'
}

# check_inlined_loops COLLECTOR CLASS. Only the polls of its three copies, or with Serial the checks
# before them, tell spin()'s callers apart.
check_inlined_loops() {
	local light medium heavy name

	step 400 1 0 0 -Xbatch "-XX:+Use$1GC" "shop.$2"
	assert_whole_stacks . 97
	for name in light medium heavy; do
		declare "$name=$(grep -c "$2.$name:[0-9]*;shop.$2.spin" samples)"
	done
	((light >= 10 && medium > light && heavy > medium && light + medium + heavy >= 300)) ||
		fail "light $light, medium $medium, heavy $heavy"
}

# check_leaves COLLECTOR: against all that the JVM can tell, only frames that are marked differ, and
# in at most a fifth of the samples it names another method. That leaves out the loop of Book.price(),
# all of which some compilations give to a neighbour, although its poll is Book.price()'s.
check_leaves() {
	local exact inferred short deeper mistaken wrong

	rm -f ready
	"$STEP" -l 400 1 0 0 "$jdk/bin/java" "${IN_CLASSES[@]}" "-XX:+Use$1GC" \
		-XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints shop.Shop
	read -r exact inferred short deeper mistaken wrong < <(
		awk -f "$NSDUMP_TOP/tests/lib/judge-java-leaves.awk" leaves)
	read -r _ _ _ _ mistaken _ < <(grep -v 'Book\.price?$' leaves |
		awk -f "$NSDUMP_TOP/tests/lib/judge-java-leaves.awk")
	((wrong == 0 && exact > 0 && inferred > 0 && mistaken * 5 <= $(wc -l <leaves))) ||
		fail "$exact exact, $inferred inferred, $short short, $deeper deeper, $mistaken mistaken, $wrong wrong"
}

# check_unloading COLLECTOR. Read late, a class has always given way to another.
check_unloading() {
	step 100 2 150 0 "-XX:+Use$1GC" shop.Reload 20
	judge .
	assert_equal "$wrong" 0
	grep -q ^unproven samples
}

# In a guest.

is_ready_or_gone() {
	[[ -e $1 ]] || ! kill -0 "$2" 2>/dev/null
}

# start_java NAME JAVA-ARGUMENT...: in a container of that name, and in that folder.
start_java() {
	mkdir "$work/$1"
	spawn boxed "$1" --ro-bind / / --dev /dev --proc /proc --bind "$work" "$work" \
		--chdir "$work/$1" nice "$jdk/bin/java" "${IN_CLASSES[@]}" "${@:2}" 2>"$work/$1/errors"
	wait_until is_ready_or_gone "$work/$1/ready" $!
	[[ -e $work/$1/ready ]] || fail "$(<"$work/$1/errors")"
}

# fold_java NAME: that container's stacks, into its folder.
fold_java() {
	nsdump export -i "${journal:-$work/capture}" --format folded --ns "$1" "${@:2}" \
		>"$work/$1/samples" 2>"$work/$1/summary"
}

# has_stacks NAME COUNT: so many whole ones are recorded by now.
has_stacks() {
	pause 2
	fold_java "$1" && judge "$work/$1" && ((whole >= $2))
}

# is_keeping_up NAME: 97% of its next 200 samples or more are whole. Under emulation, those of the
# first seconds cannot all wait for the unwind tables of the JDK's libraries.
is_keeping_up() {
	local before lacked

	has_stacks "$1" 0 || return
	before=$whole lacked=$other
	wait_until has_stacks "$1" $((before + 200))
	(((whole - before) * 3 >= (other - lacked) * 97))
}

# check_services VERSION: two JVMs that run before the recording does, and end before it is read.
check_services() {
	local into_java='jni_CallStaticVoidMethod;[^ ]*JavaCalls::call_helper'

	use_jdk "$1"
	start_java shop shop.Shop
	start_java crossing shop.Crossing
	start_recording
	wait_until is_keeping_up shop
	wait_until is_keeping_up crossing
	stop_recording
	kill_spawned
	fold_java shop
	fold_java crossing
	assert_whole_stacks shop 0
	assert_frames shop "start_thread;[^ ]*$into_java;shop.Shop.main;shop.Shop.serve;shop.Shop.handleRequest;shop.Shop.parse;java.lang.String.split"
	assert_whole_stacks crossing 0
	assert_frames crossing "Crossing.enter;Java_shop_Crossing_enter;[^ ]*$into_java;shop.Crossing.callBack;shop.Crossing.count;Java_shop_Crossing_count;count_in_c"
	assert_contains "$(<shop/samples)" ';shop.Shop.parse [java:Shop.java]'
}
