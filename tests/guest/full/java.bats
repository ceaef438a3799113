#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# kernels: 6.12

load ../../lib/guest
load ../../lib/record
load ../../lib/java

setup_file() {
	prepare_to_record
}

@test "JVMs in containers have their Java frames, through JNI both ways" {
	check_services 17
}
