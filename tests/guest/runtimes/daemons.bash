# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2034,SC2154
# Starts the real container runtimes in a guest that runs systemd. $work is a folder of the
# caller's, and $DRIVER is the cgroup driver. No runtime keeps its state at its usual path.

CACHE=${NSDUMP_KDIR%/kernels/*}

# The two that every container starts are copied to memory.
install_runtimes() {
	local docker=$CACHE/docker machines=$CACHE/machines

	[[ -d $docker && -d $machines ]] ||
		fail "the runtimes are not in the cache; run tests/lib/fetch-runtimes"
	mkdir bin
	cp "$docker"/usr/bin/{containerd-shim-runc-v2,runc} bin/
	PATH=$work/bin:$PATH:$docker/usr/bin:$docker/usr/sbin:$machines/usr/bin
	PATH+=:$CACHE/conda-kubernetes-node-1.34/env/bin
	export LD_LIBRARY_PATH=$docker/lib/x86_64-linux-gnu:$docker/usr/lib/x86_64-linux-gnu
	export DOCKER_HOST=unix://$work/docker.sock CONTAINERD_ADDRESS=$work/containerd.sock
	mount --make-rshared /
}

# The folder that every container has as its root.
make_root() {
	mkdir -p root/{usr/bin,etc,proc,sys,dev,run,tmp,var}
	cp /run/busybox "$SPIN-a" root/
	touch root/etc/os-release
}

start_containerd() {
	cat >containerd.toml <<-END
		version = 2
		root = "$work/containerd-root"
		state = "$work/containerd-state"
		grpc.address = "$CONTAINERD_ADDRESS"
		[plugins."io.containerd.grpc.v1.cri"]
		sandbox_image = "docker.io/library/pause:1"
		disable_apparmor = true
		[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
		runtime_type = "io.containerd.runc.v2"
		options.SystemdCgroup = $([[ $DRIVER == systemd ]] && echo true || echo false)
	END
	spawn containerd --config containerd.toml >containerd.log 2>&1
	wait_until grep -qE 'successfully booted|^containerd: ' containerd.log
}

start_docker() {
	spawn dockerd --host "$DOCKER_HOST" --containerd "$CONTAINERD_ADDRESS" --iptables=false \
		--data-root "$work/docker data" --exec-opt "native.cgroupdriver=$DRIVER" --bridge=none \
		--ip-forward=false >dockerd.log 2>&1
	wait_until grep -qE 'API listen|^failed to start' dockerd.log
	grep -q 'API listen' dockerd.log || fail "$(tail containerd.log dockerd.log)"
	docker load -q <images.tar >/dev/null
}

# shop:1 and pause:1, as "docker save" writes them. containerd knows an image by its configuration.
make_images() {
	local name layer

	mkdir images
	tar -C root -cf images/layer.tar .
	layer=$(sha256sum <images/layer.tar)
	for name in shop pause; do
		cat >images/$name.json <<-END
			{"architecture": "amd64", "os": "linux", "author": "$name",
			 "config": {"Cmd": ["/busybox", "sleep", "9999"]},
			 "rootfs": {"type": "layers", "diff_ids": ["sha256:${layer::64}"]}}
		END
	done
	cat >images/manifest.json <<-END
		[{"Config": "shop.json", "RepoTags": ["shop:1"], "Layers": ["layer.tar"]},
		 {"Config": "pause.json", "RepoTags": ["pause:1"], "Layers": ["layer.tar"]}]
	END
	tar -C images -cf images.tar manifest.json shop.json pause.json layer.tar
}

# Without an API server, it runs the pods that are in $work/pods.
start_kubelet() {
	mkdir pods
	cat >kubelet.yaml <<-END
		apiVersion: kubelet.config.k8s.io/v1beta1
		kind: KubeletConfiguration
		containerRuntimeEndpoint: unix://$CONTAINERD_ADDRESS
		staticPodPath: $work/pods
		cgroupDriver: $DRIVER
		enableServer: false
		healthzPort: 0
		failSwapOn: false
		makeIPTablesUtilChains: false
		localStorageCapacityIsolation: false
		imageGCHighThresholdPercent: 100
		evictionHard: {}
		resolvConf: ""
		authentication: {webhook: {enabled: false}}
		authorization: {mode: AlwaysAllow}
	END
	ctr -n k8s.io images import images.tar >/dev/null
	spawn kubelet --config kubelet.yaml --root-dir "$work/kubelet" --hostname-override node \
		--node-ip 127.0.0.1 >kubelet.log 2>&1
	kubelet=$!
}

# machine PROGRAM ARG...: one of LXC's or of systemd-container's, with its own libraries.
machine() {
	local libraries=$CACHE/machines/usr/lib/x86_64-linux-gnu

	LD_LIBRARY_PATH=$libraries:$libraries/systemd "$@"
}

start_machined() {
	mkdir -p /etc/dbus-1/system.d
	cp "$CACHE/machines/usr/share/dbus-1/system.d/org.freedesktop.machine1.conf" /etc/dbus-1/system.d/
	systemctl restart dbus.service
	spawn machine "$CACHE/machines/lib/systemd/systemd-machined" >machined.log 2>&1
	wait_until busctl status org.freedesktop.machine1 >/dev/null 2>&1
}

# define_lxc NAME COMMAND: in $work/lxc, with a root of its own.
define_lxc() {
	mkdir -p "lxc/$1" /usr/lib/x86_64-linux-gnu/lxc/rootfs
	cp -al root "lxc/$1/rootfs"
	cat >"lxc/$1/config" <<-END
		lxc.rootfs.path = dir:$work/lxc/$1/rootfs
		lxc.net.0.type = empty
		lxc.init.cmd = $2
		lxc.console.path = none
	END
}
