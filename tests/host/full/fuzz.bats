# SPDX-License-Identifier: GPL-2.0-or-later

load ../../lib/common

BATS_TEST_TIMEOUT=1200

@test "the parsers survive the inputs that once broke them" {
	make -s -C "$NSDUMP_TOP" fuzz-replay
}
