# SPDX-License-Identifier: GPL-2.0-or-later
# nsdump export --format capture: a selection of a journal or a capture, as a capture of its own.

load ../lib/common
load ../lib/journal

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	make_history 1 100 60 >capture
	feed capture journal 5s
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	umask 022
	unset SUDO_UID SUDO_GID
	cp -r "$BATS_FILE_TMPDIR"/{capture,journal} .
}

# cut_out INPUT OPTION...: into the file "part", which has the samples and names of that selection.
cut_out() {
	rm -f part
	nsdump export --format capture -o part -i "$@" 2>told
	stacks capture "${@:2}" | sort >expected
	stacks part | sort >found
	[[ -s expected ]]
	cmp -s expected found || fail "$*: $(diff expected found | head)"
}

# The places whose command lines, paths, symbols, mounts or JIT maps are in the file "part".
places_in_part() {
	records bytes part | grep -aoE '_of_(host|red|blue)' | sort -u | xargs
}

@test "a window has the samples, names, events and tasks of that time" {
	local seed input window

	for seed in $JOURNAL_SEEDS; do
		rm -r journal
		make_history "$seed" 100 60 >capture
		feed capture journal 5s
		for input in capture journal; do
			for window in '101 104' '131.5 142'; do
				set -- --since "${window% *}" --until "${window#* }"
				cut_out "$input" "$@"
				nsdump log --json -i capture "$@" | without_past >expected
				nsdump log --json -i part | without_past | cmp - expected
				same cat capture part nsdump list -o tid,level,vtid,name,container --at "$4"
			done
		done
	done
}

@test "it is an ordinary capture, complete, and as private as its input" {
	cut_out journal
	refute_contains "$(records payloads part)" 3
	assert_equal "$(stat -c %a part)" 600
	cut_out journal --since 120 --until 125
	refute_contains "$(records payloads part)" 3
	assert_equal "$(nsdump info -i part --json | jq -c '[.complete, .start_time, .end_time]')" \
		'[true,120000000000,125000000000]'
	assert_equal "$(stat -c %a part)" 600
	cut_out capture --since 120
	assert_equal "$(stat -c %a part)" 644
}

@test "the kept recordings keep their names in a part" {
	cp "$FIXTURES/v1-profile.nsdump" capture
	feed capture kept 0.2s
	cut_out kept --since 80.5 --until 81.2
	cut_out kept --since 80.5 --ns batch
	cut_out capture --name nginx
}

@test "with --ns or --pid, it has nothing of other tasks but their names and ids" {
	local input pid

	nsdump export --format capture -o part -i journal --since 120 2>told
	assert_equal "$(places_in_part)" '_of_blue _of_host _of_red'
	for input in capture journal; do
		cut_out "$input" --ns red --since 120
		assert_equal "$(places_in_part)" _of_red
		cut_out "$input" --ns blue
		assert_equal "$(places_in_part)" _of_blue
	done
	pid=$(nsdump list -i capture --ns red --at 130 -o pid | awk 'NR == 2 { print $1 }')
	cut_out journal --pid "$pid" --since 130 --until 130.5
	assert_equal "$(places_in_part)" _of_red
}

@test "with --name, a thread has its process's symbols, and no other command line comes along" {
	cut_out journal --name worker --since 120 --until 130
	assert_equal "$(records bytes part | grep -acE -- '--key|jit[0-9]')" 0
	cut_out journal --name elder --since 120
	assert_equal "$(records bytes part | grep -aoE -- '(--key=|jit)[0-9a-z_]*' | sort -u)" \
		--key=0_of_host
}

@test "a child does not bring its parent's JIT map along" {
	printf '%s\n' '1000 10 secret_of_parent' >map
	tr ' ' '\t' <<-EOF | "$NSDUMP_BUILD/tests/programs/symbols/stage" >capture
		stream_start source=1 flags=1
		task pid=10 name=parent
		map pid=10 start=0x1000 length=0x1000 path=//anon jit_id=7
		save file_id=7 kind=2 from=map
		fork pid=11 creator=10 name=child
		sample pid=11 tid=11 chain=0x1001
	EOF
	nsdump export --format capture -o part -i capture --name parent,child 2>told
	assert_contains "$(stacks part)" secret_of_parent
	nsdump export --format capture -o part -i capture --name child 2>told
	assert_contains "$(stacks part)" child
	assert_equal "$(records bytes part | grep -ac secret)" 0
}

@test "frames that came with their names stay only if a selected sample has them" {
	printf '%s\n' 'ours 20 101.0: e:' $'\t1 mine (/ours)' '' 'theirs 30 102.0: e:' \
		$'\t2 secret (/secret)' '' >capture
	cut_out capture --name ours
	assert_equal "$(records bytes part | grep -ac secret)" 0
}

@test "a window that ends in a gap ends where the recording did" {
	make_history 2 100 10 1 >rebooted
	feed rebooted journal 5s
	nsdump export --format capture -o both -i journal 2>told
	nsdump export --format capture -o part -i both --since +50s --until +1000s 2>told
	assert_equal "$(nsdump info -i part --json | jq '.end_time / 1e9 | floor')" 160
	assert_equal "$(stacks part | sort)" "$(stacks capture --since 150 | sort)"
}
