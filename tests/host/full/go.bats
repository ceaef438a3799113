#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later

load ../../lib/common
load ../../lib/symbols

@test "a stripped Go program has the names of the unstripped one" {
	for mode in exe pie; do
		begin
		echo 'package main; func main() { println(1) }' >main.go
		go build -buildmode=$mode -o full main.go
		strip -o bare full
		rec task pid=7
		map_code 7 bare file_id=1
		rec save file_id=1 from=bare
		sample 7 "$(address full main.main),$(address full runtime.main 8)"
		assert_equal "$(folded)" "host;app;runtime.main;main.main 1"
	done
}
