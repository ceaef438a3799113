# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2034,SC2154
# Records containers of every runtime, for tests/host/after/runtimes. Beside the capture it leaves
# "truth", with what the runtimes say of each container: KIND, RUNTIME, ID, NAME and IMAGE.
# A "steady" one still runs at the end, a "busy" one has worked and ended, and a "brief" one ran
# for a moment. The steady ones are also listed live, from the module and from /proc.

load ../../lib/guest
load ../../lib/record
load daemons

IMAGE=docker.io/library/shop:1
BUSY=(/spin-a 150) BRIEF=(/spin-a 2)

truth() {
	local IFS=$'\t'

	echo "$*" >>"$NSDUMP_SHARE/truth"
}

# run_docker KIND NAME ARG...
run_docker() {
	docker run --network none --name "$2" --cidfile "$2.id" "${@:3}" >/dev/null
	truth "$1" docker "$(<"$2.id")" "${RENAMED:-$2}" shop:1
}

has_run_twice() {
	[[ $(docker inspect -f '{{.State.Status}} {{.RestartCount}}' twice) == 'exited 1' ]]
}

play_docker() {
	local parent=/batch/nightly

	[[ $DRIVER == cgroupfs ]] || parent=batch.slice
	RENAMED=after run_docker steady before -d shop:1
	docker rename before after
	run_docker busy twice --restart on-failure:1 --cgroup-parent "$parent" -d shop:1 \
		/busybox sh -c "${BUSY[*]}; exit 1"
	docker exec agent /spin-a 151
	run_docker brief flash --rm shop:1 "${BRIEF[@]}"
	wait_until has_run_twice
}

play_containerd() {
	local cgroup=(--cgroup /batch/queue)

	[[ $DRIVER == cgroupfs ]] ||
		cgroup=(--runc-binary runc --runc-systemd-cgroup --cgroup batch.slice:job:queue)
	ctr run --rm "$IMAGE" blink "${BRIEF[@]}"
	truth brief containerd blink blink "$IMAGE"
	ctr run "${cgroup[@]}" --label nerdctl/name=queue "$IMAGE" worker "${BUSY[@]}"
	truth busy containerd worker queue "$IMAGE"
}

# add_pod NAMESPACE YAML...: a pod called db, to which the kubelet adds the name of its node.
add_pod() {
	local each='image: "shop:1", imagePullPolicy: Never' spec

	spec=$(printf '  %s\n' 'hostNetwork: true' "${@:2}")
	printf 'apiVersion: v1\nkind: Pod\nmetadata: {name: db, namespace: %s}\nspec:\n%s\n' \
		"$1" "${spec//EACH/$each}" >pod.yaml
	mv pod.yaml "pods/$1.yaml"
}

add_pods() {
	local mounts='volumeMounts: [{name: marks, mountPath: /marks}]'
	local fail_once="${BUSY[*]}; /busybox mkdir /marks/1 || { : >/marks/2; exec /busybox sleep 9999; }"

	mkdir marks
	add_pod prod 'initContainers: [{name: migrate, command: [/spin-a, "2"], EACH}]' \
		'containers: [{name: server, EACH}]'
	add_pod staging "volumes: [{name: marks, hostPath: {path: $work/marks}}]" \
		"containers: [{name: flaky, EACH, $mounts, command: [/busybox, sh, -c, '$fail_once']}]"
}

have_pods_run() {
	[[ -e marks/2 && $(grep -c 'StartContainer.*returns successfully' containerd.log) == 4 ]]
}

# containerd logs the id that it gives to each thing that the kubelet asks for.
finish_pods() {
	local -A pods kinds=([migrate0]=brief [server0]=steady [flaky0]=busy [flaky1]=steady)
	local line sandbox='Name:([^,]*),Uid:.*Namespace:([^,]*),.* returns sandbox id ..([0-9a-f]*)'
	local container='in sandbox ..([0-9a-f]*).*Name:([^,]*),Attempt:(.).* container id ..([0-9a-f]*)'

	wait_until have_pods_run
	kill -KILL "$kubelet"
	while read -r line; do
		if [[ $line =~ $sandbox ]]; then
			set -- "${BASH_REMATCH[@]:1}"
			pods[$3]=$2/$1
			truth steady containerd "$3" "$2/$1" docker.io/library/pause:1
		elif [[ $line =~ $container ]]; then
			set -- "${BASH_REMATCH[@]:1}"
			truth "${kinds[$2$3]}" containerd "$4" "${pods[$1]}/$2" "$IMAGE"
		fi
	done < <(grep returns containerd.log)
}

# run_lxc KIND NAME COMMAND...
run_lxc() {
	local options=(--foreground)

	[[ $1 != steady ]] || options=()
	define_lxc "$2" "${*:3}"
	machine lxc-start -P "$work/lxc" -n "$2" "${options[@]}"
	truth "$1" lxc "$2" "$2" "$work/lxc/$2/rootfs"
}

# run_nspawn KIND NAME ARG...: $launcher goes before it.
run_nspawn() {
	cp -al root "root-$2"
	machine "${launcher[@]}" systemd-nspawn -q --pipe --resolv-conf=off --timezone=off \
		--link-journal=no -D "$work/root-$2" -M "$2" "${@:3}"
	truth "$1" systemd-nspawn "$2" "$2" "$work/root-$2"
}

play_machines() {
	local launcher=()

	run_lxc busy box "${BUSY[@]}"
	run_nspawn busy listed "${BUSY[@]}"
	# On a real machine, these and their monitors are gone before the recorder looks.
	kill -STOP "$recorder"
	run_lxc brief wink "${BRIEF[@]}"
	run_nspawn brief unlisted --register=no "${BRIEF[@]}"
	kill -CONT "$recorder"
	launcher=(systemd-run -q --scope -p Delegate=yes)
	run_nspawn busy kept --register=no --keep-unit "${BUSY[@]}"
}

assert_cgroups() {
	local -A types=([v2]=cgroup2fs [v1]=cgroupfs [hybrid]='cgroupfs cgroup2fs')

	assert_equal "$(stat -fc %T /sys/fs/cgroup{,/pids,/unified} 2>/dev/null | grep cgroup | xargs)" \
		"${types[$1]}"
}

# play_scenario v2|v1|hybrid systemd|cgroupfs
play_scenario() {
	local source

	work=$BATS_TEST_TMPDIR DRIVER=$2
	cd "$work" || return
	assert_cgroups "$1"
	prepare_to_record
	install_runtimes
	make_root
	make_images
	start_containerd
	start_docker
	start_machined
	ctr images import images.tar >/dev/null
	run_docker steady agent -d --pid host shop:1
	run_lxc steady old /busybox sleep 9999
	start_kubelet

	start_recording -F 49 --call-graph fp
	add_pods
	play_machines
	play_containerd
	finish_pods
	play_docker
	for source in module procfs; do
		nsdump list --source=$source --json >"$NSDUMP_SHARE/$source.json"
	done
	stop_recording
}

cleanup() {
	cp capture messages ./*.log containerd-root/*.bolt/meta.db "$NSDUMP_SHARE"
}
