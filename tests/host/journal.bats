# SPDX-License-Identifier: GPL-2.0-or-later
# The journal as a stored format: its seams, its limits, and what damage costs.

load ../lib/common
load ../lib/journal

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	make_history 1 100 60 >capture
	feed capture journal 5s
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	cp -r "$BATS_FILE_TMPDIR"/{capture,journal} .
	segments=(journal/*.segment)
}

# start_of SEGMENT: in seconds.
start_of() {
	local parts

	IFS=_ read -ra parts <<<"${1##*/}"
	echo "${parts[3]%?????????}.${parts[3]: -9}"
}

# flip FILE OFFSET
flip() {
	local byte

	byte=$(od -An -tu1 -j "$2" -N1 "$1")
	printf '%b' "\\$(printf %o $((byte ^ 2)))" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

# A line for each sample, with its functions that have names.
functions_of() {
	stacks "$@" | awk -F ';' '{ count = $0; sub(/.* /, "", count); sub(/ [0-9]+$/, ""); chain = ""
		for (i = 1; i <= NF; i++) if ($i ~ /^[^[].*_/) chain = chain ";" $i
		while (count--) print chain }' | sort
}

# All that the lines of functions_of can become by losing names.
with_names_lost() {
	awk -F ';' '{
		for (set = 0; set < 2 ^ (NF - 1); set++) {
			chain = ""
			for (i = 2; i <= NF; i++) if (int(set / 2 ^ (i - 2)) % 2) chain = chain ";" $i
			if (!seen[chain]++) print chain
		}
	}' | sort
}

@test "a journal says what its capture says, whatever the seams" {
	local seed input ids

	for seed in $JOURNAL_SEEDS; do
		make_history "$((seed + 1))" 100 30 >"random-$seed.nsdump"
	done
	for input in random-* "$FIXTURES"/v1-{profile,chains,follow}.nsdump; do
		rm -r journal
		feed "$input" journal "$([[ $input == random* ]] && echo 0.5s || echo 0.05s)"
		segments=(journal/*.segment)
		((${#segments[@]} > 3))
		same cat "$input" journal nsdump tree --threads --json
		same cat "$input" journal nsdump log --json
		mapfile -t ids < <(nsdump list -i "$input" -o tid | awk 'NR > 1 && !seen[$1]++ { print $1 }')
		same cat "$input" journal nsdump who --json "${ids[@]}"
		[[ $input == *follow* ]] || same sort "$input" journal nsdump export --format folded
	done
}

@test "the documented format has every sample once, to the byte" {
	records samples capture >expected
	records samples "${segments[@]}" >found
	(($(wc -l <expected) > 3000))
	cmp expected found
	assert_contains "$(records payloads "${segments[1]}")" 3
}

@test "any window of a journal is that window of its capture" {
	local seed window since seam

	for seed in $JOURNAL_SEEDS; do
		rm -r journal
		make_history "$seed" 100 60 >capture
		feed capture journal 2s
		segments=(journal/*.segment)
		seam=$(start_of "${segments[12]}")
		RANDOM=$seed
		since=$((115 + RANDOM % 40)).$RANDOM
		for window in "100.5 104" "$seam 127" "120 $seam" "$since $((${since%.*} + 3))" "155 160"; do
			set -- --since "${window% *}" --until "${window#* }"
			same sort capture journal nsdump export --format folded "$@"
			same without_past capture journal nsdump log --json "$@"
			same cat capture journal nsdump list -o tid,level,vtid,vpid,name,container --at "$4"
		done
	done
}

@test "who --at finds an end that lies many segments later" {
	local ids at

	for at in 101 122.5 141; do
		mapfile -t ids < <(nsdump list -i capture -o tid --at "$at" |
			awk 'NR > 1 && !seen[$1]++ { print $1 }')
		same without_past capture journal nsdump who --json --at "$at" "${ids[@]}"
	done
	nsdump who -i journal --json --from host --at 101 2 >elder
	assert_equal "$(jq -c '.tasks[] | [(.end_time / 1e9 | floor), .end_guessed, .exit_status]' elder)" \
		'[145,false,42]'
	# The search has to get past these.
	: >"${segments[5]}"
	rm "${segments[6]}"
	: >"${segments[10]}"
	: >"${segments[11]}"
	nsdump who -i journal --json --from host --at 101 2 | cmp - elder
}

@test "after a restart or a reboot, nothing is named by what was there before" {
	make_history 2 170 10 >restarted
	make_history 3 100 10 1 >rebooted
	feed restarted journal 5s
	feed rebooted journal 5s
	(functions_of capture && functions_of restarted && functions_of rebooted) | sort >expected
	functions_of journal | cmp - expected
	assert_equal "$(grep -c 'nothing was recorded' told)" 2
	same sort rebooted journal nsdump export --format folded --since 104 --until 108
}

@test "--keep removes the oldest, and costs the rest no name" {
	local first

	feed capture short 2s 15s
	segments=(short/*.segment)
	first=$(start_of "${segments[0]}")
	((${first%.*} >= 140 && ${first%.*} <= 145))
	same sort capture short nsdump export --format folded --since "$((${first%.*} + 1))"
}

@test "the folder stays within --max-size, and others' files stay as they are" {
	local limit=$((512 << 10)) seed first

	mkdir -m 755 small small/nsdump-symbols
	touch -d 2020-01-01 small/{notes,1.segment,nsdump-symbols/notes.zst}
	ls -l small/{notes,1.segment,nsdump-symbols/notes.zst} >before
	for seed in 1 2 3; do
		make_history "$seed" "${seed}00" 40 >capture
		feed capture small 0.5s 7d "$limit"
		(($(du -sB1 small | cut -f1) <= limit))
	done
	# shellcheck disable=SC2012
	ls -l small/{notes,1.segment,nsdump-symbols/notes.zst} | cmp - before
	segments=(small/0*.segment)
	first=$(start_of "${segments[0]}")
	((${first%.*} > 300 && ${#segments[@]} > 3))
	same sort capture small nsdump export --format folded --since "$((${first%.*} + 1))"
}

@test "symbols are stored once, also across restarts, and go with the last segment that needs them" {
	local needs

	make_history 2 170 20 >second
	make_history 1 400 0 >idle
	for needs in kept gone damaged; do
		cp -r journal "$needs"
		[[ $needs != gone ]] || rm gone/*.needs
		[[ $needs != damaged ]] || flip damaged/*.needs 40
		feed second "$needs" 5s 50s
		assert_equal "$(zstd -qdc "$needs"/nsdump-symbols/* | grep -ac f0_of_host_0)" 1
		same sort capture "$needs" nsdump export --format folded --since 142 --until 160
		same sort second "$needs" nsdump export --format folded --since 170
		feed idle "$needs" 5s 50s
		assert_equal "$(ls "$needs/nsdump-symbols")" ''
	done
}

@test "a damaged segment costs only its own time, says so, and gives no wrong name" {
	local victim=${segments[5]} to size damage

	to=$(start_of "${segments[6]}") size=$(stat -c %s "$victim")
	cp "$victim" intact
	functions_of capture | with_names_lost >allowed
	stacks capture --since "$((${to%.*} + 1))" | sort >expected
	for damage in 3 12 70 400 $((size - 9)) cut empty garbage folder missing; do
		rm -rf "$victim"
		case $damage in
		cut) head -c $((size / 2)) intact >"$victim" ;;
		empty) : >"$victim" ;;
		garbage) seq 3000 >"$victim" ;;
		folder) mkdir "$victim" ;;
		missing) ;;
		*) cp intact "$victim" && flip "$victim" "$damage" ;;
		esac
		functions_of journal >found
		assert_matches "$damage: $(<told)" 'the rest was read|nothing was recorded from'
		assert_equal "$damage: $(uniq found | comm -13 allowed -)" "$damage: "
		stacks journal --since "$((${to%.*} + 1))" | sort >found
		cmp expected found
	done
}

@test "damage in the middle of a segment is a gap, after which no old mapping names a sample" {
	local victim

	make_history 4 100 415 >capture
	feed capture long 10m
	victim=$(echo long/*.segment)
	functions_of capture --since 500.5 --until 510 >all
	flip "$victim" $(($(stat -c %s "$victim") * 7 / 10))
	functions_of long --since 500.5 --until 510 >found
	assert_contains "$(<told)" 'a checksum fails'
	assert_equal "$(wc -l <found)" "$(wc -l <all)"
	assert_equal "$(with_names_lost <all | comm -13 - <(uniq found))" ''
	grep -q _of_ found
	nsdump tree -i long >/dev/null 2>told
	assert_contains "$(<told)" 'nothing was recorded from'
}

@test "the facts about the machine outlast the first segment" {
	: >"${segments[0]}"
	nsdump info -i journal --json >facts
	assert_equal "$(jq -r '[.hostname, .follows, .complete] | join(" ")' facts)" \
		'make-believe true false'
}

@test "a damaged or missing object costs its names, and the next recorder mends it" {
	local object damage

	for object in journal/nsdump-symbols/*; do
		zstd -qdc "$object" | grep -ac f1_of_host >/dev/null && break
	done
	make_history 2 170 20 >second
	functions_of capture | sed 's/;f1_of_host_[0-9]//g' | sort >expected
	for damage in flipped cut missing; do
		case $damage in
		flipped) flip "$object" 100 ;;
		cut) truncate -s 50 "$object" ;;
		missing) rm "$object" ;;
		esac
		functions_of journal | cmp - expected
		assert_contains "$(<told)" "${object#journal/}"
	done
	echo garbage >"$object"
	feed second journal 5s
	same sort capture journal nsdump export --format folded --until 160
}

@test "without its mark and its last segment, a journal is read and written all the same" {
	local damage

	make_history 2 170 10 >second
	for damage in missing garbage; do
		cp -r journal "$damage"
		seq 100 | tee "$damage/${segments[-1]#*/}" >"$damage/nsdump-journal"
		[[ $damage != missing ]] || rm missing/nsdump-journal
		same sort capture "$damage" nsdump export --format folded --until 140
		feed second "$damage" 5s
		same sort second "$damage" nsdump export --format folded --since 170
	done
}

@test "a journal of a newer release is refused, and left alone" {
	echo 'nsdump journal 2' >journal/nsdump-journal
	ls -R journal >before
	run -1 nsdump tree -i journal
	assert_contains "$output" "journal format 2 is newer than this release's 1"
	run -1 feed capture journal 5s 1s
	assert_contains "$output" "journal format 2 is newer than this release's 1"
	# shellcheck disable=SC2012
	ls -R journal | cmp - before
}

# It was fed "history 11 100 7", "12 120 3" and "13 50 3 1". The checksums are of those captures' views.
@test "the kept journal opens whole" {
	local kept=$FIXTURES/v1-journal

	assert_equal "$(nsdump info -i "$kept" --json | jq -c '[.complete, .unknown_records, .samples,
		.lifecycle_events, .containers, [.gaps[].kind]]')" '[true,0,574,158,7,["stop","reboot"]]'
	assert_equal "$(stacks "$kept" | LC_ALL=C sort | cksum)" '3922281521 33629'
	assert_equal "$(nsdump log -i "$kept" --json | jq -c 'select(.ids) |
		[.wall_time, .event, .ids, .cmdline, .container, .exit_status]' | cksum)" '304180217 8858'
	run -0 nsdump who -i "$kept" --from host --at 2026-01-01T00:01:41Z 2
	assert_contains "$output" 'elder --key=0_of_host'
	assert_contains "$output" 'exit 42'
	assert_equal "$(records samples "$kept"/*.segment | wc -l)" 574
}
