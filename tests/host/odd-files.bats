#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Names from files that are built or mapped in unusual ways.

load ../lib/common
load ../lib/symbols

SOURCE=$NSDUMP_TOP/tests/programs/symbols/program.c

setup() {
	begin
	rec task pid=7
}

@test "a mangled name of thousands of characters is demangled" {
	local symbol=_ZN3rowIJ

	for i in {1..400}; do symbol+=6columnILi${i}EE; done
	symbol+=EE4scanEv
	echo "void $symbol(void) {}" | cc -shared -x c -o long.so -
	map_code 7 long.so file_id=1
	rec save file_id=1 from=long.so
	sample 7 "$(address long.so "$symbol")"
	assert_equal "$(leaves)" "$(c++filt --no-recurse-limit --no-params "$symbol")"
	assert_contains "$(leaves)" "column<400> >::scan"
}

@test "DWARF that is compressed with zstd gives source lines" {
	cc -DBUILD=one -g -o plain "$SOURCE"
	objcopy --compress-debug-sections=zstd plain packed
	readelf -t packed | grep -q ZSTD
	map_code 7 packed file_id=1
	rec save file_id=1 from=packed flags=2
	sample 7 "$(address plain one_public)"
	finish
	assert_equal "$(nsdump report --json --sort line | jq -r '.rows[0] | "\(.source):\(.line)"')" \
		"$(addr2line -e plain "$(printf %x $(($(address plain one_public) - BASE)))")"
}

@test "each library that is mapped from a ZIP file has its own names" {
	local pid=7 name at

	for name in one two; do cc -DBUILD=$name -shared -fPIC -o $name.so "$SOURCE"; done
	python3 - >offsets <<-'EOF'
		import zipfile
		with open("app.zip", "wb") as file, zipfile.ZipFile(file, "w") as archive:
		    for name in "one", "two":
		        entry = zipfile.ZipInfo(name + ".so")
		        padding = -(file.tell() + 30 + len(entry.filename) + 4) % 4096
		        entry.extra = b"\x35\xd9" + padding.to_bytes(2, "little") + bytes(padding)
		        print(name, file.tell() + 30 + len(entry.filename) + len(entry.extra))
		        archive.writestr(entry, open(entry.filename, "rb").read())
	EOF
	rec task pid=8
	while read -r name at; do
		map_code $pid "$name.so" file_id=1 "file_offset=$((at + 4096))"
		sample $((pid++)) "$(address "$name.so" "${name}_hidden")"
	done <offsets
	rec save file_id=1 from=app.zip
	assert_equal "$(leaves)" "one_hidden two_hidden"
}
