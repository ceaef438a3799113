# SPDX-License-Identifier: GPL-2.0-or-later
# What holds for every command that writes: modes, owners, and what is never written over.

load ../lib/common
load ../lib/events

FILE_FORMATS=(html folded pprof perfetto sysprof)
ANNOTATE=(nsdump annotate -i capture --from host --id tid rows.csv)

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	umask 022
	unset SUDO_UID SUDO_GID
	cp "$NSDUMP_TOP/tests/fixtures/v1-profile.nsdump" capture
	chmod 600 capture
	printf 'tid\n1\n' >rows.csv
}

# Makes every kind of output in the new folder $1.
write_all() {
	local format

	mkdir "$1"
	for format in "${FILE_FORMATS[@]}" ctf; do
		nsdump export -i capture --format "$format" -o "$1/$format"
	done
	"${ANNOTATE[@]}" -o "$1/rows"
	nsdump-read -i capture --ctf "$1/trace"
	nsdump symfs -i capture "$1/symbols/below"
}

# distinct FOLDER FIND-FORMAT
distinct() {
	find "$1" -mindepth 1 ! -type l -printf "$2\n" | sort -u | xargs
}

# As root of a user namespace, which overrides the modes of our files just as root does.
as_root() {
	if ((EUID)); then
		unshare --map-root-user "$@"
	else
		"$@"
	fi
}

@test "outputs: a new one is no more widely readable than its input" {
	write_all private
	assert_equal "$(distinct private %y%m)" 'd700 f600'
	chmod 640 capture
	write_all group
	assert_equal "$(distinct group %y%m)" 'd700 f600'
	chmod 444 capture
	write_all public
	assert_equal "$(distinct public %y%m)" 'd755 f644'
	umask 027
	write_all masked
	assert_equal "$(distinct masked %y%m)" 'd750 f640'
}

@test "outputs: each of several inputs counts, and a pipe and the live system are private" {
	mkdir out
	chmod 644 capture
	nsdump export -i - -o out/piped.html < <(cat capture)
	nsdump-read --source procfs --ctf out/live
	nsdump annotate --source procfs --id tid rows.csv -o out/live.csv
	chmod 600 rows.csv
	"${ANNOTATE[@]}" -o out/rows
	printf 'sh 5 1.0: cycles:\n\t1 main (/bin/sh)\n' >samples.txt
	chmod 600 samples.txt
	nsdump export --samples samples.txt -o out/samples.html
	assert_equal "$(distinct out %y%m)" 'd700 f600'
}

@test "outputs: one that replaces a file keeps its mode" {
	local format mode

	for mode in 600 640 664; do
		for format in "${FILE_FORMATS[@]}"; do
			install -m "$mode" /dev/null out
			nsdump export -i capture --format "$format" -o out
			assert_equal "$(stat -c %a out)" "$mode"
		done
		chmod 644 capture
		"${ANNOTATE[@]}" -o out
		assert_equal "$(stat -c %a out)" "$mode"
		grep -q nsdump_status out
	done
}

@test "outputs: one that replaces a file keeps its access list, and gives its group no more" {
	# user::rw- user:OURS:r-- group::--- mask::r-- other::---
	local python='import os, struct, sys
name = "system.posix_acl_access"
entries = (1, 6, -1), (2, 4, os.getuid()), (4, 0, -1), (16, 4, -1), (32, 0, -1)
acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
os.setxattr("out", name, acl) if sys.argv[1] == "set" else sys.exit(os.getxattr("out", name) != acl)'

	touch out
	python3 -c "$python" set || skip 'this file system has no access lists'
	nsdump export -i capture --format folded -o out
	[[ -s out ]]
	python3 -c "$python" check
}

@test "outputs: a file that was there is narrowed when it gets command lines" {
	local format

	mkdir out out/trace
	nsdump export -i capture --format ctf -o out/trace
	for format in --json --text ''; do
		nsdump-read -i capture $format >"out/copy$format"
	done
	nsdump-read --source procfs >out/live
	nsdump record --source procfs --no-samples -o - true >out/recording
	assert_equal "$(distinct out %y%m)" 'd755 f600'
	chmod 644 capture
	nsdump-read -i capture >public
	assert_equal "$(stat -c %a public)" 644
}

@test "outputs: a capture or a read-only file is never overwritten, even by root" {
	local command format victim

	cp capture other.data
	zstd -dq -o perf.data "$NSDUMP_TOP/tests/fixtures/perf/ns.data.zst"
	chmod 644 perf.data
	install -m 444 rows.csv read-only
	ln -s other.data link
	sha256sum other.data perf.data read-only >sums
	for victim in other.data perf.data read-only link; do
		for format in "${FILE_FORMATS[@]}"; do
			run -1 as_root nsdump export -i capture --format "$format" -o "$victim"
			assert_matches "$output" "$victim: (holds|is read-only).*remove this one first"
		done
		run -1 as_root "${ANNOTATE[@]}" -o "$victim"
		run -1 as_root nsdump-read -i capture --ctf "$victim"
		run -1 as_root nsdump record --source procfs --no-samples -o new --ready-file "$victim" true
	done
	for command in 'nsdump export -i capture -f html >>other.data' \
		'nsdump export -i capture -f html -o /dev/fd/5 5<>other.data' \
		'nsdump-read -i capture --json 1<>other.data' 'nsdump-read -i capture 1<>perf.data' \
		'nsdump record --source procfs --no-samples -o perf.data true'; do
		run -1 bash -c "$command"
		assert_contains "$output" 'another format never overwrites'
	done
	run -1 as_root nsdump record --source procfs --no-samples -o read-only true
	assert_contains "$output" 'is read-only'
	sha256sum --check sums
	rm other.data
	nsdump export -i capture -f html -o other.data
}

@test "outputs: record does not lose a capture or a read-only file that has the name FILE.old" {
	echo text >out
	cp capture out.old
	run -1 nsdump record --source procfs --no-samples -o out true
	assert_contains "$output" 'out.old: holds a capture'
	cp capture out
	chmod 400 out.old
	run -1 nsdump record --source procfs --no-samples -o out true
	assert_contains "$output" 'out.old: is read-only'
	cmp capture out.old
	cmp capture out
}

@test "outputs: rows of which none could be read do not replace a file" {
	printf 'tid\nword\n' >rows.csv
	run -1 "${ANNOTATE[@]}" -o rows.csv
	assert_equal "$(<rows.csv)" $'tid\nword'
}

says() {
	[[ $(nsdump info -i "$1" 2>&1) == *"$2"* ]]
}

@test "outputs: a capture that is still being written is not called cut short" {
	local command pid WAIT_TIMEOUT=30

	mkfifo lines
	for command in "nsdump-read -i <($STORY live <>lines) >growing" \
		'nsdump record --source procfs --no-samples -o growing'; do
		rm -f growing
		spawn bash -c "exec $command"
		pid=$!
		wait_until says growing 'incomplete: still being written at byte'
		run -0 nsdump export -i growing -o page.html
		refute_contains "$output$(<page.html)" 'cut short'
		kill -KILL "$pid"
		wait_until says growing 'incomplete: cut short at byte'
	done
}

@test "options: a second value for an option that takes one is refused" {
	local command

	for command in 'report -i a -i b' 'report --input=a -ib' 'export -o a -o b' \
		'export --ns a --ns b' 'tree --at a --at b' 'list -o a -o b' 'namespaces -i a -i b' \
		'info -i a -i b' 'translate --from a --from b 1' 'annotate --id a --id b' \
		'symfs -i a -i b folder' 'record -o a -o b' 'check --module a --module b'; do
		run -2 bash -c "nsdump $command"
		assert_matches "$output" "--[a-z]+ takes one value, but was given 'a' and 'b'"
	done
	run -2 nsdump-read --ctf a --ctf b
	assert_contains "$output" '--ctf takes one value'
	nsdump report -i capture -i capture --binaries . --binaries .. -s ns -s comm >twice
	nsdump report -i capture --binaries . --binaries .. -s ns,comm | cmp - twice
}
