#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# kernels: 6.12
# boot: docker --append apparmor=0
# shellcheck disable=SC2154
# An incident under the real Docker: a crash loop, an OOM kill and a CPU spike. Each is found with
# one command, after the containers and their image are gone. Docker and the kernel's log
# give the truth.

load ../../lib/guest
load ../../lib/record

work=$BATS_FILE_TMPDIR/work
DOCKER=${NSDUMP_KDIR%/kernels/*}/docker
export DOCKER_HOST=unix://$work/docker.sock

# From memory, and containerd first: dockerd would wait for it less long than a slow host needs.
start_docker() {
	[[ -d $DOCKER ]] || fail "Docker is not in the cache; run tests/lib/fetch-docker"
	mkdir -p bin /var/lib/{docker,containerd}
	mount -t tmpfs docker /var/lib/docker
	mount -t tmpfs containerd /var/lib/containerd
	cp "$DOCKER"/usr/bin/{containerd,containerd-shim-runc-v2,docker,docker-init} \
		"$DOCKER"/usr/sbin/{dockerd,runc} bin/
	PATH=$work/bin:$PATH
	export LD_LIBRARY_PATH=$DOCKER/lib/x86_64-linux-gnu:$DOCKER/usr/lib/x86_64-linux-gnu
	printf 'version = 2\ndisabled_plugins = ["io.containerd.grpc.v1.cri"]\n' >containerd.toml
	spawn containerd --config containerd.toml --address "$work/containerd.sock" >containerd.log 2>&1
	wait_until grep -qE 'successfully booted|^containerd: ' containerd.log
	spawn dockerd --host "$DOCKER_HOST" --containerd "$work/containerd.sock" --iptables=false \
		--bridge=none --ip-forward=false >dockerd.log 2>&1
	wait_until grep -qE 'API listen|^failed to start' dockerd.log
	docker version >/dev/null || fail "$(tail containerd.log dockerd.log)"
}

make_image() {
	mkdir image
	cp /run/busybox "$WORKLOADS"/demo-{busy,leak} "$SPIN-a" image/
	tar -C image -c . | docker import - shop:1 >/dev/null
	rm -r image
}

has_given_up() {
	[[ $(docker inspect -f '{{.State.Status}} {{.RestartCount}}' looper) == 'exited 2' ]]
}

setup_file() {
	local run=(docker run --network none)

	mkdir "$work"
	cd "$work" || return
	prepare_to_record
	start_docker
	make_image
	start_recording -F 99
	"${run[@]}" -d --name steady shop:1 /demo-busy steady 5 >/dev/null
	"${run[@]}" -d --name looper --restart on-failure:2 shop:1 /busybox sh -c 'exit 3' >/dev/null
	wait_until has_given_up
	"${run[@]}" --name hog --memory 16m --memory-swap 16m shop:1 /demo-leak hog || true
	"${run[@]}" --name spike shop:1 /spin-a 3000
	docker kill steady >/dev/null
	docker inspect steady looper hog spike | jq 'map({(.Name[1:]): (.State + {Id})}) | add' >truth
	docker rm steady looper hog spike >/dev/null
	docker rmi shop:1 >/dev/null
	stop_recording
	kill_spawned
	/run/busybox dmesg -c >kernel.log
	cp capture "$NSDUMP_SHARE/incident.nsdump"
	cp truth "$NSDUMP_SHARE/incident.json"
}

teardown_file() {
	show_kernel_names
}

setup() {
	cd "$work" || return
}

@test "log --failed finds the crash loop" {
	run -0 --separate-stderr nsdump log -i capture --failed
	assert_equal "$(grep -cE 'exit +looper +[0-9]+/1 +/busybox sh -c exit 3  -> exit 3 after' <<<"$output")" 3
	assert_equal "$(jq .looper.ExitCode truth)" 3
}

@test "log --failed finds the OOM kill, and tells it from docker kill" {
	local victim

	victim=$(sed -n 's/.*out of memory: Killed process \([0-9]*\) (hog).*/\1/p' kernel.log)
	run -0 --separate-stderr nsdump log -i capture --failed
	assert_matches "$output" "exit +hog +$victim/1 +/demo-leak hog  -> killed by the OOM killer after"
	assert_matches "$output" 'exit +steady +[0-9]+/1 +/demo-busy steady 5  -> killed by SIGKILL after'
	assert_equal "$(grep -c OOM <<<"$output")" 1
	# Docker's own OOMKilled is no oracle: it can be false for a kill that the kernel logs.
	assert_equal "$(jq -c '[.hog.ExitCode, .steady.ExitCode]' truth)" '[137,137]'
}

@test "who knows the container and the image of a process that is gone" {
	assert_equal "$(nsdump who -i capture --from hog --json 1 | jq -c '.tasks[] |
		[.container, .container_id, .runtime, .image, .oom_killed]')" \
		"$(jq -c '["hog", .hog.Id, "docker", "shop:1", true]' truth)"
}

@test "report finds the spike in its window, and not before" {
	local since until

	since=$(jq -r .spike.StartedAt truth)
	until=$(jq -r .spike.FinishedAt truth)
	run -0 --separate-stderr nsdump report -i capture --since "$since" --until "$until"
	echo "$output" >"$NSDUMP_SHARE/incident-report.txt"
	assert_contains "$(grep -m 1 -E 'spike|steady|hog|looper' <<<"$output")" spike
	assert_contains "$output" spin_a
	run -0 --separate-stderr nsdump report -i capture --until "$(jq -r .hog.FinishedAt truth)"
	refute_contains "$output" spin_a
}
