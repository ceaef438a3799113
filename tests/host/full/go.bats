#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later

load ../../lib/common
load ../../lib/symbols

# assert_named_as FULL BARE: the stripped BARE has the names that nm gives for FULL.
assert_named_as() {
	begin
	rec task pid=7
	map_code 7 "$2" file_id=1
	rec save file_id=1 "from=$2"
	sample 7 "$(address "$1" main.main),$(address "$1" runtime.main 8),$(address "$1" runtime.goexit.abi0 1)"
	assert_equal "$(marked)" "host;app;runtime.goexit;runtime.main;main.main 1"
}

setup() {
	begin
	echo 'package main; func main() { println(1) }' >main.go
}

@test "a stripped Go program has the names of the unstripped one, whoever linked it" {
	for mode in exe pie; do
		for linker in internal external; do
			go build -buildmode=$mode -ldflags=-linkmode=$linker -o full main.go
			strip -o bare full
			assert_named_as full bare
		done
	done
}

# Go 1.26 is newer than Debian's, so its layout is made from that of the Go at hand.
@test "a table without the start of the text takes it from the module's data" {
	go build -ldflags=-linkmode=external -o full main.go
	python3 - $(($(address full runtime.text) - BASE)) <<-'EOF'
		import re, sys
		text = int(sys.argv[1]).to_bytes(8, "little")
		image, count = re.subn(b"(?s)([\xf0\xf1]\xff\xff\xff\0\0.\x08.{16})" + re.escape(text),
		                       lambda match: match[1] + bytes(8), open("full", "rb").read())
		assert count == 1
		open("zeroed", "wb").write(image)
		open("module", "wb").write(bytes(176) + text)
	EOF
	objcopy --strip-all --add-section .go.module=module zeroed bare
	assert_named_as full bare
}
