#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later

load ../../lib/common
load ../../lib/symbols

# run_java FLAG...: its map becomes the file "map".
run_java() {
	cat >Hot.java <<-'EOF'
		public class Hot {
			static long hot(long n) { long s = 0; while (n-- > 0) s += n * n % 7; return s; }
			public static void main(String[] args) {
				for (int i = 0; i < 20000; i++) hot(1000);
				System.out.println("pid " + ProcessHandle.current().pid());
			}
		}
	EOF
	java -Xbatch "$@" Hot.java >said
	mv "/tmp/perf-$(awk '$1 == "pid" { print $2 }' said).map" map
}

@test "java starts with the flags that the manual advises, and its map then gives names" {
	begin
	rec task pid=7
	rec map pid=7 start=0x1000 length=0x7fffffff0000 path=//anon jit_id=5
	cp script start
	sample 7 0x1010
	folded >/dev/null
	assert_contains "$(<summary)" 'Java needs no flag'
	refute_contains "$(<summary)" -XX:
	mapfile -t flags < <(grep -A 1 '^    java ' "$NSDUMP_TOP/docs/symbols.md" | grep -o -e '-XX:[-+A-Za-z]*')
	run_java "${flags[@]}"

	cp start script
	sample 7 "$(awk '/Hot.hot/ { print $1; exit }' map)"
	rec save file_id=5 kind=2 from=map
	assert_equal "$(leaves)" "[unknown in jit]"
	printf '%s\0' java "${flags[@]}" Hot.java >words
	rec cmdline pid=7 args=@words
	assert_equal "$(leaves)" "long Hot.hot(long)"
}
