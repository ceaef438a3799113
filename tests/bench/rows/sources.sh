# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2154
# The module, BPF and /proc side by side: brief containers' names, and costs in instructions

SOURCES=(module bpf procfs)
CASES=(kept-20 kept-2 deleted-20 deleted-2)
CONTAINERS=${CONTAINERS:-20}

# Each container has an overlay and a program of its own, so each is a first sight to the recorder.
# A case is what becomes of the image when the container exits, and its milliseconds of work.
run_cases() {
	local name image

	for name in "${CASES[@]}"; do
		for image in "images/$name"/*; do
			/run/busybox mount -t overlay -o "lowerdir=$image:empty" overlay root
			bwrap --unshare-all --ro-bind root / "/$name" $((${name#*-} / 2))
			/run/busybox umount -l root
			[[ $name == kept-* ]] || /run/busybox rm -r "$image"
		done
	done
}

make_images() {
	local name i

	for name in "${CASES[@]}"; do
		for ((i = 0; i < CONTAINERS; i++)); do
			/run/busybox mkdir -p "images/$name/$i"
			/run/busybox cat spin >"images/$name/$i/$name"
		done
	done
	chmod +x images/*/*/*
}

# The images are gone before the report, which could otherwise find files for itself.
name_containers() {
	local name share each

	make_images
	nsdump record "--source=$1" -o capture -- bash -ec "$(declare -p CASES); run_cases" 2>log
	rm -r images
	nsdump report -i capture --json --sort name,file,function 2>log | jq -r '.rows |
		map(select(.self > 0 and (.file | test("/(kept|deleted)-[0-9]+$")))) | group_by(.name)[] |
		(map(.self) | add) as $all |
		"\(.[0].name) \(100 * (map(select(.named).self) | add // 0) / $all) \($all)"' |
		while read -r name share each; do
			figure "$name.$1.named" "$share" %
			figure "$name.$1.samples" "$each"
		done
}

# spawn_cost LABEL: what one fork, exec and exit costs the task itself.
spawn_cost() {
	local median

	read -r _ median < <(./load spawn 200)
	figure "spawn.$1" "$median" insn
}

following_cost() {
	local follower

	nsdump-read "--source=$1" --follow >"$1.nsdump" &
	follower=$!
	until [[ -s $1.nsdump ]]; do
		sleep 0.1
	done
	spawn_cost "$1"
	kill -TERM "$follower"
	wait "$follower"
}

dump_costs() {
	local source

	for source in "${SOURCES[@]}"; do
		measure "$1.$source" nsdump-read "--source=$source" >dump
	done
}

contend() {
	local source

	cp "$build/tests/programs/record/spin-a" spin
	mkdir root empty
	keep_in_memory bwrap
	mount --bind /dev/null /proc/kallsyms
	export -f run_cases
	for source in "${SOURCES[@]}"; do
		name_containers "$source"
	done
	spawn_cost alone
	following_cost module
	following_cost bpf
	dump_costs idle
	start_crowd 10000
	dump_costs crowd
	sed -i '/\.\(rss\|wall\)\t/d' "$FIGURES"
}

row() {
	local name

	need bwrap jq
	in_guest --icount -- contend
	for name in "${CASES[@]}"; do
		target "$name: named with BPF / with the module" "$name".{bpf,module}.named
	done
	target 'a statedump of 10,000 threads: BPF / the module' crowd.{bpf,module}.cpu
	target 'fork + exec + exit: following with BPF / alone' spawn.{bpf,alone}
}
