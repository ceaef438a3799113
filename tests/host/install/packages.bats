# SPDX-License-Identifier: GPL-2.0-or-later
# From the release tarball to Debian packages, and those in use.

load ../../lib/install

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	make -C "$NSDUMP_TOP" dist O="$PWD"
	tar -xf "nsstatedump-$VERSION.tar.gz"
	(cd "nsstatedump-$VERSION" && dpkg-buildpackage -b -uc -us)
}

@test "the tarball builds four packages of our version" {
	local package

	for package in nsstatedump nsstatedump-dkms libnsdump0 libnsdump-dev; do
		assert_equal "$(dpkg-deb --field "${package}_"*.deb Version)" "$VERSION"
	done
	dpkg-deb --contents nsstatedump-dkms_*.deb | grep "/usr/src/nsstatedump-$VERSION/dkms.conf"
}

@test "lintian finds no errors" {
	lintian --allow-root --fail-on error ./*.changes
}

@test "under systemd the service is off until asked for, follows upgrades, and goes with removal" {
	"$NSDUMP_TOP/scripts/guest" --no-module --systemd --timeout 3000 --share "$PWD" bash -euxc '
		systemctl is-system-running --wait || true
		install() { dpkg --force-depends --no-triggers --install "$NSDUMP_SHARE"/nsstatedump_*.deb; }
		show() { systemctl show --value -p "$1" nsdump; }
		install
		install
		[[ $(show UnitFileState) == disabled && $(show ActiveState) == inactive ]]
		echo "NSDUMP_OPTIONS=\"--keep 3d\"" >/etc/default/nsdump
		systemctl enable --now nsdump
		first=$(show MainPID)
		install
		[[ $(show ActiveState) == active && $(show MainPID) != "$first" ]]
		grep -a 3d "/proc/$(show MainPID)/cmdline"
		dpkg --no-triggers --remove nsstatedump
		[[ $(show ActiveState) == inactive && -f /etc/default/nsdump ]]
		dpkg --no-triggers --purge nsstatedump | grep "journal in /var/lib/nsdump is kept"
		[[ -z $(find /etc/default /etc/systemd -name "*nsdump*") ]]
		ls /var/lib/nsdump/*.segment'
}

@test "DKMS builds the module, the tools work, and removal leaves nothing" {
	# The dependencies are installed here, at full speed, and our packages in the guest. Installed
	# headers would bring pahole; the guest's are only unpacked.
	minimal_root root.tar --include=babeltrace2,pahole \
		--customize-hook="copy-in $(echo libnsdump{0,-dev}_*.deb nsstatedump{,-dkms}_*.deb) /srv" \
		--customize-hook='chroot "$1" sh -c "apt-get install -y /srv/*.deb &&
			dpkg --purge nsstatedump nsstatedump-dkms libnsdump0 libnsdump-dev"'
	in_guest_root "$PWD/root.tar" "
		dpkg --install /srv/*.deb || { cat /var/lib/dkms/nsstatedump/*/build/make.log && false; }
		dkms status | grep 'nsstatedump/$VERSION.*installed'
		[[ \$(modinfo --field version nsstatedump) == $VERSION ]]
		modprobe nsstatedump
		bash /use.sh /usr $VERSION
		modprobe --remove nsstatedump
		dpkg --purge nsstatedump nsstatedump-dkms libnsdump0 libnsdump-dev
		left=\$(find /etc /usr /var -name '*nsdump*' -o -name '*nsstatedump*')
		[[ -z \$left ]]"
}
