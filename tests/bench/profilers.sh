# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2034,SC2154
# The profilers that we are compared with, which are newer than Debian 12's. A row calls
# prepare_NAME on the host, and use_NAME in the guest. That sets an array which is the command.

# Keeps perf, and just the libraries that it loads. The copy of the loader is called perf too, as
# the process takes its name from it.
fill_perf() {
	local dir=$1 libraries=$1/root/usr/lib/x86_64-linux-gnu

	say "downloading perf from Debian 13's backports, once"
	apt_open "$dir/apt" trixie trixie-backports
	apt_unpack_with_needs "$dir/apt" "$dir/root" linux-perf/trixie-backports
	install -D "$dir/root/usr/bin/perf" "$dir/lib/perf"
	cp "$libraries/ld-linux-x86-64.so.2" "$dir/perf"
	"$dir/perf" --library-path "$libraries" --list "$dir/lib/perf" |
		awk '$1 ~ /^lib/ { print $3 }' | xargs cp -t "$dir/lib"
	rm -r "$dir/apt" "$dir/root"
}

prepare_perf() {
	cached perf-trixie-backports fill_perf
	perf_from "$cache/perf-trixie-backports"
	"${PERF[@]}" --version >&2
}

# perf_from DIR: sets PERF.
perf_from() {
	PERF=("$1/perf" --library-path "$1/lib" "$1/lib/perf")
}

use_perf() {
	cp -r "$cache/perf-trixie-backports" /run/bench/peer-perf
	perf_from /run/bench/peer-perf
	# perf would look at every module of the host's, over 9p.
	mkdir -p "/lib/modules/$(uname -r)"
	mount -t tmpfs none "/lib/modules/$(uname -r)"
}

prepare_samply() {
	"$(conda_path samply)/bin/samply" --version >&2
}

use_samply() {
	install -D "$cache/conda-samply/env/bin/samply" /run/bench/peer-samply/bin/samply
	install -D "$cache/conda-samply/env/lib/libgcc_s.so.1" /run/bench/peer-samply/lib/libgcc_s.so.1
	SAMPLY=(/run/bench/peer-samply/bin/samply)
	keep_in_memory "${SAMPLY[@]}"
	# samply does not start otherwise, even as root.
	sysctl -q kernel.perf_event_paranoid=1
}
