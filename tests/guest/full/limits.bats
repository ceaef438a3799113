# SPDX-License-Identifier: GPL-2.0-or-later
# kernels: 6.12
# What needs a distribution kernel's speed.

load ../../lib/guest

setup() {
	load_module
}

@test "limits: the buffers of all sessions together are capped" {
	"$WORKLOADS/device-calls" memory-cap
}

@test "limits: a thread storm on every CPU loses nothing with the default buffer" {
	"$WORKLOADS/device-stress" storm 15000
}
