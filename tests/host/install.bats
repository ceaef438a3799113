# SPDX-License-Identifier: GPL-2.0-or-later
# make install and make uninstall into a staging folder, and what they install.

load ../lib/common

setup() {
	stage="$BATS_TEST_TMPDIR/stage dir"
}

# Installs what has been built, whatever flags it was built with.
make_() {
	make -s -C "$NSDUMP_TOP" --assume-old=tools O="$NSDUMP_BUILD" "$@"
}

@test "install: everything lands under DESTDIR, and uninstall leaves no file" {
	local file

	make_ install install-dkms DESTDIR="$stage" PREFIX=/usr
	for file in bin/nsdump{,-read} libexec/nsstatedump/{nsdump-lttng,nsdump-push,load-module} \
		lib/systemd/system/nsdump{,-push}.service ../etc/default/nsdump{,-push} \
		lib/libnsdump.{a,so,so.0} lib/pkgconfig/nsdump.pc \
		include/nsdump.h include/nsstatedump/abi.h share/man/man1/nsdump{,-read}.1 \
		share/nsstatedump/babeltrace2.sh share/bash-completion/completions/nsdump{,-read} \
		"src/nsstatedump-$(<"$NSDUMP_TOP/VERSION")"/{dkms.conf,Kbuild}; do
		[[ -s $stage/usr/$file ]] || fail "$file is not installed"
	done
	make_ uninstall uninstall-dkms DESTDIR="$stage" PREFIX=/usr
	assert_equal "$(find "$stage" ! -type d -o -name '*nsstatedump*')" ""
}

@test "install: the unit names the installed files, and edited options outlast everything" {
	local path paths options=$stage/etc/default/nsdump

	make_ install DESTDIR="$stage"
	mapfile -t paths < <(sed -nE 's/^(Exec[A-Za-z]*|EnvironmentFile)=[-+]*([^ ]*).*/\2/p' \
		"$stage/usr/local/lib/systemd/system/nsdump.service")
	assert_equal "${#paths[@]}" 3
	for path in "${paths[@]}"; do
		[[ -f $stage$path ]] || fail "$path is not installed"
	done
	echo 'NSDUMP_OPTIONS=--no-arguments' >"$options"
	make_ install DESTDIR="$stage"
	make_ uninstall DESTDIR="$stage"
	assert_equal "$(find "$stage" ! -type d) $(<"$options")" "$options NSDUMP_OPTIONS=--no-arguments"
}

@test "install: under any system prefix, the plugin lands beside babeltrace2's own" {
	local prefix own

	own=$(babeltrace2 list-plugins | sed -n 's,^ *Path: \(.*\)/babeltrace-plugin-ctf.so$,\1,p')
	for prefix in /usr /usr/local /opt/nsstatedump; do
		make_ install DESTDIR="$stage$prefix" PREFIX="$prefix"
		[[ -f $stage$prefix$own/babeltrace-plugin-nsstatedump.so ]]
	done
}

@test "install: under a prefix at home, babeltrace2 finds the plugin with no variable set" {
	export HOME=$BATS_TEST_TMPDIR
	make_ install PREFIX="$HOME/opt"
	run -0 env -u BABELTRACE_PLUGIN_PATH babeltrace2 list-plugins
	assert_contains "$output" "$HOME/.local/lib/babeltrace2/plugins/babeltrace-plugin-nsstatedump.so"
}

@test "install: debian/control asks for every library that the build needs" {
	local package

	for package in $("$NSDUMP_TOP/scripts/deps" --list build optional); do
		[[ $package != *-dev || $package == libc6-dev ]] ||
			grep -qE "^ (.* )?${package}[ ,]" "$NSDUMP_TOP/debian/control" ||
			fail "$package is not in Build-Depends"
	done
}

# complete_line WORD...: prints what Tab offers for the last word.
complete_line() {
	COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
	. "$NSDUMP_TOP/tools/completion/nsdump.bash"
	_nsdump "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
	echo "${COMPREPLY[*]}"
}

@test "completion: commands, options and their values" {
	assert_equal "$(complete_line nsdump tr)" "translate tree"
	assert_equal "$(complete_line nsdump tree --thr)" --threads
	assert_equal "$(complete_line nsdump-read --fol)" --follow
	assert_equal "$(complete_line nsdump export --format p)" "perfetto pprof"
	assert_equal "$(complete_line nsdump list --source = m)" module
	assert_equal "$(complete_line nsdump tree --ns h)" host
	assert_equal "$(complete_line nsdump tree -i '')" ""
}
