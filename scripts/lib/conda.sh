# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2154
# Programs that Debian 12 lacks, from conda-forge.

fill_conda() {
	local dir=$1

	shift
	command -v micromamba >/dev/null ||
		die "$1 comes from conda-forge, which takes micromamba; install that first"
	say "downloading $* from conda-forge, once"
	quietly "$dir/log" micromamba create -y -p "$dir/env" --override-channels -c conda-forge "$@"
	rm "$dir/log"
}

# conda_path SPEC...: prints the folder that has bin/ and lib/ for such as python=3.13.
conda_path() {
	local name=conda-$*

	name=${name//[^a-zA-Z0-9.]/-}
	cached "$name" fill_conda "$@"
	echo "$cache/$name/env"
}
