#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The pod of deploy/daemonset.yaml, from the image of "make image", under the real kubelet.
# boot: daemonset --systemd --memory 3G --append apparmor=0

load ../../lib/guest
load ../../lib/record
load ../../lib/stores
load daemons

# A network plugin that gives a pod only its loopback. The pod's namespace goes to the file "network".
install_network() {
	rm -rf /etc/cni/net.d
	mkdir -p /opt/cni/bin /etc/cni/net.d
	cat >/opt/cni/bin/loopback <<-END
		#!/bin/sh
		[ "\$CNI_COMMAND" = ADD ] || exit 0
		nsenter "--net=\$CNI_NETNS" /run/busybox ip link set lo up
		echo "\$CNI_NETNS" >$work/network
		echo '{"cniVersion": "0.3.1", "interfaces": [{"name": "'"\$CNI_IFNAME"'"}],
			"ips": [{"version": "4", "address": "127.0.0.2/8", "interface": 0}]}'
	END
	chmod +x /opt/cni/bin/loopback
	echo '{"cniVersion": "0.3.1", "name": "alone", "type": "loopback"}' >/etc/cni/net.d/alone.conf
}

# add_shop NAMESPACE: a pod that is busy for ever, with no further exec, and not as root.
add_shop() {
	cat >pod.yaml <<-END
		apiVersion: v1
		kind: Pod
		metadata: {name: shop, namespace: $1}
		spec:
		  hostNetwork: true
		  containers:
		  - name: server
		    image: "shop:1"
		    imagePullPolicy: Never
		    command: [/spin-a, "0"]
		    resources: {limits: {cpu: 100m}}
		    securityContext: {runAsUser: 1000}
	END
	mv pod.yaml "pods/$1.yaml"
}

# A row of the store's has its resource first and its stack later.
has_arrived() {
	grep -q "\"namespace\": \"$1\".*\"spin_a\"" store/rows
}

is_recording() {
	compgen -G 'kubelet/pods/*/volumes/*/journal/nsdump/*.segment' >/dev/null
}

cleanup() {
	cp ./*.log store/{rows,violations} "$NSDUMP_SHARE"
	tail -n 40 /var/log/pods/nsdump*/*/*.log
}

@test "the DaemonSet's pod sends the named stacks of pods that began before and after it" {
	local space id

	work=$BATS_TEST_TMPDIR DRIVER=cgroupfs
	cd "$work" || return
	unload_module
	install_runtimes
	make_root
	make_images
	install_network
	start_containerd
	start_kubelet
	add_shop before
	ctr -n k8s.io images import "$NSDUMP_BUILD/nsstatedump-image.tar" >/dev/null
	/usr/bin/python3 -B "$NSDUMP_TOP/tests/guest/runtimes/static_pod.py" \
		"$NSDUMP_TOP/deploy/daemonset.yaml" --pyroscope=http://127.0.0.1:4040 --interval=5s >nsdump.json
	wait_until grep -q 'StartContainer.*returns successfully' containerd.log
	mv nsdump.json pods/
	wait_until test -s network
	STORE_NETWORK=$(<network) start_store --port 4040
	wait_until is_recording
	add_shop after
	wait_until has_arrived before
	wait_until has_arrived after
	kill -KILL "$kubelet"

	for space in before after; do
		rows "map(select(.resource.namespace == \"$space\" and .stack[-1] == \"spin_a\")) | max_by(.samples)" >row
		assert_matches "$(jq -r '.stack | join(";")' row)" '^spin-a;_start;.*;main;(.*;)?spin_a$'
		assert_equal "$(jq -r '.resource | [.service_name, .pod, .container, .image, .runtime, .hostname] | join(" ")' row)" \
			"$space/server shop-node server docker.io/library/shop:1 containerd node"
		id=$(jq -r .resource.container_id row)
		assert_equal "$(ctr -n k8s.io containers info "$id" | jq -r '.Labels["io.kubernetes.pod.namespace"]')" "$space"
	done
	assert_equal "$(rows 'any(service == "host" and .stack[0] == "kubelet"), any(.stack | index("do_syscall_64"))' | xargs)" 'true true'
	assert_equal "$(rows 'map(service) | unique[]' | grep -vE '^(before|after|nsdump)/')" host
	assert_equal "$(nsdump info --json -i kubelet/pods/*/volumes/*/journal/nsdump | jq -r .source)" bpf
	assert_equal "$(<store/violations)" ''
	[[ ! -d /sys/module/nsstatedump ]]
}
