#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The stores' limits and conventions, in what nsdump push sends and in the exports for them.

load ../../lib/common
load ../../lib/stores
load ../../lib/symbols

PROGRAMS=$NSDUMP_BUILD/tests/programs

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	start_store --any-age
}

cleanup() {
	clear_store
}

to_pyroscope() {
	nsdump push --pyroscope "$URL" --max-age 0 "$@"
}

# distinct_stacks COUNT NAME_LENGTH: as perf script prints them. The first is sampled 100 times more.
distinct_stacks() {
	awk -v count="$1" -v size="$2" 'BEGIN {
		while (length(long) < size)
			long = long "x"
		for (i = -100; i < count; i++)
			printf "app 7/7 [000] 100.%06d: 1000 cpu-clock: \n\t1%06x f%d%s+0x1 (/app)\n\t400 main+0x1 (/app)\n\n",
				i + 100, (i < 0 ? 0 : i), (i < 0 ? 0 : i), long
	}' >nsdump.data
}

@test "push: too many stacks for one profile are split, and none is lost" {
	distinct_stacks 20000 0
	for store in --pyroscope --otlp; do
		run -0 nsdump push "$store" "$URL"
		assert_contains "$output" 'does not record the wall clock'
		assert_equal "$(rows '[total, (map(.stack[-1]) | unique | length)]')" '[20100,20000]'
		(($(requests length) > 1))
		assert_equal "$(requests 'map(.client) | unique | length')" 1
		clear_store
	done
	nsdump export -o out.otlp
	assert_equal "$(decode otlp out.otlp | rows '[total, (map(.id) | unique | length)]' -)" '[20100,2]'
}

@test "push: so are too many bytes" {
	distinct_stacks 3000 2000
	for store in --pyroscope --otlp; do
		nsdump push "$store" "$URL"
		assert_equal "$(rows '[total, (map(.stack[-1]) | unique | length)]')" '[3100,3000]'
		clear_store
	done
}

@test "export --for-store: merges the rarest stacks to fit, and says so" {
	for shape in '20000 0' '3000 2000'; do
		# shellcheck disable=SC2086
		distinct_stacks $shape
		run -0 nsdump export --for-store -o out.pb.gz
		decode pprof out.pb.gz >found
		assert_equal "$(rows total found)" $((${shape% *} + 100))
		assert_equal "$(rows '.[] | select(.stack[-1] | test("^f0x*$")) | .samples' found)" 101
		assert_contains "$output" "merged as [other]: $(rows 'map(select(.stack == ["[other]"])) | total' found) of"
	done
	"$PROGRAMS/export/scene" >nsdump.data
	run -0 nsdump export --for-store -o out.pb.gz
	refute_contains "$output" '[other]'
	assert_equal "$(decode pprof out.pb.gz | rows 'map(.labels) | unique | length' -)" 6
	run -0 go tool pprof -top -tagfocus container=web out.pb.gz
	assert_contains "$output" 'accounting for 120ms,'
	run -2 nsdump export --for-store -o out.html
}

@test "push: a stack too deep for a store keeps its innermost frames" {
	"$PROGRAMS/export/scene" deep >nsdump.data
	to_pyroscope
	assert_equal "$(rows 'sum(.stack | [length, .[:2], .[-1]])')" '[1000,["init","[truncated]"],"leaf1023"] 1
[1000,["init","[truncated]"],"leaf1024"] 1
[1000,["init","[truncated]"],"sys_leaf2000"] 1'
}

@test "push: cycles at a frequency are CPU time, also in the pprof export" {
	local cpu='map(.type) + [map(.value) | add / 1e6 | round] | unique[]'

	begin
	rec sample_event name=cycles:P frequency=100
	rec task pid=7
	map_code 7 "$ONE" file_id=1
	rec save file_id=1 "from=$ONE" path=/app/x flags=2
	for period in 1000 2000 3000 6000; do
		rec sample pid=7 tid=7 period=$period "chain=$(($(address "$ONE" main) + period / 6000))"
	done
	finish
	to_pyroscope
	assert_equal "$(rows "$cpu" | xargs) $(rows '.[0].resource.__name__')" '40 cpu:nanoseconds:cpu:nanoseconds process_cpu'
	clear_store
	nsdump push --otlp "$URL"
	assert_equal "$(rows "$cpu" | xargs)" '40 samples:count:cpu:nanoseconds'
	nsdump export -o out.pb.gz
	assert_equal "$(decode pprof <(nsdump export --for-store -f pprof) | rows "$cpu" - | xargs)" '40 cpu:nanoseconds:cpu:nanoseconds'
	run -0 go tool pprof -top out.pb.gz
	assert_matches "$output" 'Type: cycles:P.* of 12000 total'
	run -0 go tool pprof -top -sample_index=cpu out.pb.gz
	assert_contains "$output" ' of 40ms total'
}

@test "push: waits and other events have the types that the stores know, and no wait is cut or lost" {
	local waits='group_by(.labels.wait // .labels["nsdump.wait"])[] | .[0].stack[-1], (map(.value) | add / 1e9)'

	"$PROGRAMS/scenes/waits" >nsdump.data
	"$PROGRAMS/journal/feed" nsdump.data journal 2s 36500d
	to_pyroscope --event page-faults
	assert_equal "$(rows 'map(.resource.__name__, .type) | unique[]' | xargs)" 'page_faults page_faults:count:page_faults:count'
	clear_store
	to_pyroscope --wait lock,disk
	assert_equal "$(rows "(map(.resource.__name__) | unique[]), ($waits)" | xargs)" 'off_cpu [disk] 5 [lock] 25'
	clear_store
	nsdump push journal --otlp "$URL" --wait lock,disk --interval 1s
	assert_equal "$(rows "(map(.type) | unique[]), ($waits)" | xargs)" 'off_cpu:nanoseconds:: [disk] 5 [lock] 25'
}

@test "push: the frames of Python and Java have their type, and --no-ids leaves threads out" {
	"$PROGRAMS/scenes/languages" >nsdump.data
	nsdump push --otlp "$URL" --no-ids
	assert_equal "$(rows 'map(.labels) | unique')" '[{}]'
	assert_equal "$(rows '.[] | select(service == "shop") | .stack + [.leaf[], .file] | join(" ")')" \
		'shop native_0 shop.Basket.total shop.Basket.tax (inferred) jvm [java]'
}

@test "push: a pod's containers have Kubernetes' labels, and images their name and tag" {
	local pid=6 each

	begin
	for each in 'prod/db-0/server registry.test:5000/team/db:1.2@sha256:ab' 'prod/db-0 registry.test:5000/pause'; do
		rec task pid=$((++pid)) vpid=1
		rec container ns_inum=$((4026531836 + pid)) runtime=containerd id=id$pid "name=${each% *}" "image=${each#* }"
		sample $pid 4096
	done
	finish
	nsdump push --otlp "$URL" --label host.name=node-1
	assert_equal "$(rows '.[].resource')" \
		'{"k8s.namespace.name":"prod","k8s.pod.name":"db-0","k8s.container.name":"server","container.name":"server","container.id":"id7","container.runtime.name":"containerd","container.image.name":"registry.test:5000/team/db","container.image.tags":["1.2"],"service.name":"prod/server","host.name":"node-1"}
{"k8s.namespace.name":"prod","k8s.pod.name":"db-0","container.id":"id8","container.runtime.name":"containerd","container.image.name":"registry.test:5000/pause","service.name":"prod/sandbox","host.name":"node-1"}'
	clear_store
	to_pyroscope
	assert_equal "$(rows '.[0].resource | [.service_name, .namespace, .pod, .container, .hostname] | join(" ")')" \
		"prod/server prod db-0 server $HOSTNAME"
}

@test "push: a name means all the containers that have it, and equal labels lose no profile" {
	local pid=6 name

	begin
	for name in prod/db-0/server prod/db-1/server prod/db-1/proxy web web; do
		rec task pid=$((++pid)) vpid=1
		rec container ns_inum=$((4026531836 + pid)) runtime=containerd id=id$pid "name=$name"
		sample $pid $((pid << 12))
	done
	finish
	for name in server:'id7 id8' web:'id10 id11'; do
		run -1 nsdump report --ns "${name%:*}"
		to_pyroscope --ns "${name%:*}"
		assert_equal "$(rows '.[].resource.container_id' | xargs)" "${name#*:}"
		clear_store
	done
	to_pyroscope --label container_id= --label pod= --label repo=ssh://git@example/shop
	assert_equal "$(rows '[total, (map(.resource) | unique | length), (map(.time) | unique | length)]')" '[5,3,5]'
}

@test "push: sends no command line, and nothing of tasks that are not selected" {
	"$PROGRAMS/journal/history" 1 100 30 >nsdump.data
	assert_contains "$(nsdump list -i nsdump.data --json)" --key=
	nsdump push --otlp "$URL"
	to_pyroscope
	grep -q f0_of_host store/bodies
	run -1 grep -c -e --key= store/bodies
	clear_store
	nsdump push --otlp "$URL" --ns red
	to_pyroscope --ns red
	assert_equal "$(rows 'map(service) | unique[]')" red
	run -1 grep -c of_blue store/bodies
}
