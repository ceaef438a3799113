#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# kernels: 6.12
# A capture is all that a report needs: this one's guest, containers and files are gone.

load ../../lib/common

@test "a report on another machine names the frames of a guest's containers" {
	local capture=$NSDUMP_SHARE-counted/record-names.nsdump pair

	for pair in one=spin_a two=spin_b brief=spin_b jit1=jit_one jit2=jit_two; do
		run -0 --separate-stderr nsdump report -i "$capture" --ns "${pair%=*}"
		assert_equal "$(grep -owE '(spin|jit)_[a-z]+' <<<"$output" | sort -u)" "${pair#*=}"
	done
}
