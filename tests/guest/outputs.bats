# SPDX-License-Identifier: GPL-2.0-or-later
# kernels: 6.1 6.12
# soak: debug
# The owners of outputs, which takes a real root. tests/host/outputs.bats has their modes.

load ../lib/guest

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	"$NSDUMP_BUILD/tests/programs/export/scene" >capture
	printf 'tid\n1\n' >rows.csv
	export SUDO_UID=1234 SUDO_GID=99
}

@test "outputs: under sudo, new files, folders and links belong to the caller" {
	mkdir out
	nsdump export -i capture -o out/page.html
	nsdump export -i capture -o out/trace.ctf
	nsdump annotate -i capture --from host --id tid rows.csv -o out/rows.csv
	nsdump-read -i capture --ctf out/events
	nsdump symfs -i "$NSDUMP_TOP/tests/fixtures/v1-profile.nsdump" out/symbols
	assert_equal "$(find out -mindepth 1 -printf '%y:%U:%G\n' | sort -u | xargs)" \
		'd:1234:99 f:1234:99 l:1234:99'
}

@test "outputs: one that replaces a file keeps its owner and group" {
	install -o 4321 -g 77 -m 640 /dev/null out
	nsdump export -i capture --format folded -o out
	nsdump annotate -i capture --from host --id tid rows.csv -o out
	assert_equal "$(stat -c '%u %g %a' out)" '4321 77 640'
}
