#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# What the stores get of a capture. export/scene.c has its values, and full/push-*.bats the rest.

load ../lib/common
load ../lib/journal
load ../lib/stores

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	"$NSDUMP_BUILD/tests/programs/export/scene" >nsdump.data
}

@test "push: each store gets each container's named stacks, with its own labels" {
	local web='map(select(service == "web"))'

	start_store --any-age
	run -0 nsdump push --pyroscope "$URL" --max-age 0 --label cluster=blue --label runtime=
	assert_contains "$output" "sent 185 samples to $URL: 6 profiles, 6 requests"
	assert_equal "$(rows 'sum(service)' | xargs)" '[unknown] 4 first 3 host 14 second 4 sidecar 40 web 120'
	assert_equal "$(rows "$web"' | sum(.stack | join(";"))')" 'job;main;crunch;crunch 20
server;main;serve;parse 60
server;start_thread;reply;sys_write 40'
	assert_equal "$(rows "$web"' | map(.resource) | unique[] | to_entries | map("\(.key)=\(.value)") | sort[]' | xargs)" \
		'__name__=process_cpu cluster=blue container=web container_id=c0ffee000100 image=shop:1 service_name=web'
	assert_equal "$(rows 'map([.type, .value / .samples, (.time / 1e9 | floor), .labels, .has_address]) | unique[]')" \
		'["cpu:nanoseconds:cpu:nanoseconds",1000000,1700000100,{},false]'
	clear_store

	nsdump push --otlp "$URL/"
	assert_equal "$(requests 'map(.path)[]') $(rows total)" '/v1development/profiles 185'
	assert_equal "$(rows '.[] | select(.stack[-1] == "sys_write") | .resource, .labels, .leaf, .type')" \
		'{"container.name":"web","container.id":"c0ffee000100","container.runtime.name":"podman","container.image.name":"shop","container.image.tags":["1"],"service.name":"web"}
{"thread.name":"worker","thread.id":101,"process.pid":100,"process.vpid":1,"nsdump.pids":[100,1],"nsdump.tids":[101,7]}
{"profile.frame.type":"kernel"}
samples:count:cpu:nanoseconds'
	nsdump export -o out.otlp
	diff <(decode otlp out.otlp | rows 'map(del(.id, .duration) | .time |= (. / 1e9 | floor)) | sort[]' -) <(rows 'map(del(.id, .duration) | .time |= (. / 1e9 | floor)) | sort[]')
	clear_store

	make_history 1 100 20 >history
	feed history journal 5s
	nsdump push journal --otlp "$URL" --interval 3s --ns red
	assert_equal "$(rows total)" "$(stacks history --ns red | awk '{ sum += $NF } END { print sum }')"
	clear_store
}

@test "push: only its own program has libcurl" {
	run -0 readelf -d "$NSDUMP_BUILD"/{bin/nsdump,bin/nsdump-read,lib/libnsdump.so}
	refute_contains "$output" curl
	assert_equal "$(nsdump push --help)" "$(nsdump help push)"
}
