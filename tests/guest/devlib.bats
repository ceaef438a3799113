# SPDX-License-Identifier: GPL-2.0-or-later
# kernels: 6.12
# soak: debug
# The devlib collector with the real recorder and module, and a stand-in for devlib.

load ../lib/guest

@test "devlib: the collector deploys, records a container, pulls the capture and cleans up" {
	unload_module
	PYTHONPATH=$NSDUMP_TOP/tests/host/devlib/standin:$NSDUMP_TOP/tools/devlib /usr/bin/python3 -B \
		"$NSDUMP_TOP/tests/host/devlib/record_locally.py" "$NSDUMP_BUILD/bin/nsdump" "$NSDUMP_MODULE"
}
