#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# kernels: 6.1 6.12
# shellcheck disable=SC2154
# Each version of CPython, as a program and as a library. tests/lib/fetch-languages gets them.

load ../../lib/guest
load ../../lib/record
load ../../lib/python

setup_file() {
	prepare_to_record
}

# check_conda VERSION. Its program is copied and stripped.
check_conda() {
	local home=$NSDUMP_CACHE/conda-python-$1/env library

	library=$home/lib/libpython$1.so.1.0
	randomize_addresses
	strip -o "python$1" "$home/bin/python$1"
	start_recording -F 199
	play_scenes program --setenv PYTHONHOME "$home" "$work/python$1"
	[[ $1 == 3.9 ]] || play_scenes library --setenv PYTHONHOME "$home" "$EMBED" "$library"
	stop_recording
	assert_scenes program
	# That package of 3.9 has no shared library.
	[[ $1 == 3.9 ]] || assert_scenes library
}

@test "conda-forge's 3.9" {
	check_conda 3.9
}

@test "conda-forge's 3.10" {
	check_conda 3.10
}

@test "conda-forge's 3.11" {
	check_conda 3.11
}

@test "conda-forge's 3.12" {
	check_conda 3.12
}

@test "conda-forge's 3.13" {
	check_conda 3.13
}

@test "conda-forge's 3.14" {
	check_conda 3.14
}

@test "Debian 12's libpython3.11" {
	start_recording -F 199
	play_scenes library "$EMBED" libpython3.11.so.1.0
	stop_recording
	assert_scenes library
}

@test "Debian 13's 3.13, in its own root" {
	local roots=("$NSDUMP_CACHE"/trixie-*/usr/bin/python3.13)

	HOST=(--ro-bind "${roots[0]%/bin/*}" /usr --symlink usr/lib /lib --symlink usr/lib64 /lib64
		--dev /dev --proc /proc --ro-bind "$SCRIPTS" "$SCRIPTS" --ro-bind "$work" "$work")
	start_recording -F 199
	play_scenes trixie /usr/bin/python3.13
	stop_recording
	assert_scenes trixie
}

@test "3.11 as a library for musl" {
	local home=$NSDUMP_CACHE/python-musl

	randomize_addresses
	start_recording -F 199
	play_scenes musl --setenv PYTHONHOME "$home" --setenv LD_LIBRARY_PATH \
		"$home/lib:/usr/lib/x86_64-linux-gnu" "$home/bin/python3.11"
	stop_recording
	assert_scenes musl
}
