# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2034
# For the proofs that installing works on a system that has nothing of ours, or of a developer's.

# shellcheck source=tests/lib/common.bash
. "${BASH_SOURCE[0]%/*}/common.bash"

BATS_TEST_TIMEOUT=3600
VERSION=$(<"$NSDUMP_TOP/VERSION")
unset NSDUMP_BUILD BABELTRACE_PLUGIN_PATH
PATH=${PATH#*:}

# minimal_root TARGET MMDEBSTRAP-OPTION...: Debian 12 with apt and nothing else, from the mirror
# that this machine uses. Without root, mmdebstrap needs a range in /etc/subuid.
minimal_root() {
	local sources=$BATS_FILE_TMPDIR/sources.list options=$BATS_FILE_TMPDIR/apt.conf

	bash -c '. "$1/common.sh" && . "$1/apt.sh" && apt_sources bookworm{,-security}' - \
		"$NSDUMP_TOP/scripts/lib" >"$sources"
	apt-config dump | grep -E '^Acquire::(Check-|https?::Proxy)' >"$options" || true
	mmdebstrap --variant=apt --aptopt="$options" --include=debian-archive-keyring "${@:2}" \
		bookworm "$1" "$sources"
}

# in_guest_root TARBALL SCRIPT: runs SCRIPT in a 6.12 guest, in that root, with the kernel's
# headers where Debian would have them, and none of the variables that point into the checkout.
in_guest_root() {
	"$NSDUMP_TOP/scripts/guest" --no-module --memory 4G --timeout 3000 --share "$BATS_FILE_TMPDIR" \
		bash -euc '
		root=/tmp/root
		mkdir $root
		tar -C $root -xf "$1"
		for path in /proc /sys /dev; do
			mount --rbind $path $root$path
		done
		mkdir -p "$root${NSDUMP_KDIR%/*}" $root/lib/modules/$(uname -r)
		mount --bind "${NSDUMP_KDIR%/*}" "$root${NSDUMP_KDIR%/*}"
		ln -s "$NSDUMP_KDIR" $root/lib/modules/$(uname -r)/build
		cp "$NSDUMP_TOP/tests/host/install/use.sh" $root/
		env -i HOME=/root PATH=/usr/local/bin:/usr/sbin:/usr/bin chroot $root bash -euxc "$2"
		' - "$@"
}
