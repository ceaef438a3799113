# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2154
# Downloads Debian packages of any release from the mirror that this machine already uses.
# All state is private to one directory: it needs no root, and the machine's apt never sees it.

keyring=/usr/share/keyrings/debian-archive-keyring.gpg
apt_architecture=amd64

# apt_in DIR PROGRAM ARG...: apt-get or apt-cache, with lists and caches under DIR.
apt_in() {
	local dir=$1 program=$2 sources=()

	shift 2
	mkdir -p "$dir/lists/partial" "$dir/cache/archives/partial"
	if [[ -f $dir/sources.list ]]; then
		sources=(-o "Dir::Etc::SourceList=$dir/sources.list" -o "Dir::Etc::SourceParts=-")
	fi
	"$program" -q "${sources[@]}" -o "Dir::State::Lists=$dir/lists" -o "Dir::Cache=$dir/cache" \
		-o Dir::State::Status=/dev/null -o APT::Sandbox::User=root -o Acquire::Retries=3 \
		-o "APT::Architecture=$apt_architecture" -o "APT::Architectures=$apt_architecture" \
		-o APT::Default-Release= "$@"
}

# mirror LABEL: this machine's address for the archive Debian or Debian-Security, if it has one.
mirror() {
	local query=(indextargets --format '$(REPO_URI)' "Label: $1") found dir

	found=$(apt-get "${query[@]}")
	if [[ -z $found ]]; then
		# Labels come from the package lists, which this machine may never have fetched.
		dir=$(mktemp -d)
		apt_in "$dir" apt-get update >/dev/null 2>&1 || true
		found=$(apt_in "$dir" apt-get "${query[@]}")
		rm -rf "$dir"
	fi
	echo "${found%%$'\n'*}"
}

# apt_sources SUITE...: sources.list lines. A security suite is left out if the machine has none.
apt_sources() {
	local suite address

	for suite; do
		if [[ $suite == *-security ]]; then
			address=$(mirror Debian-Security)
			[[ -n $address ]] || continue
		else
			address=$(mirror Debian)
			[[ -n $address ]] ||
				die "apt knows no Debian mirror; add one to /etc/apt/sources.list"
		fi
		echo "deb [signed-by=$keyring] $address $suite main"
	done
}

# apt_open DIR SUITE...: fetches the package lists of these suites into DIR.
apt_open() {
	local dir=$1

	shift
	mkdir -p "$dir"
	apt_sources "$@" >"$dir/sources.new"
	mv "$dir/sources.new" "$dir/sources.list"
	# Backports rank below their release by default; here the newest version always wins.
	printf 'Package: *\nPin: release o=Debian Backports\nPin-Priority: 500\n' >"$dir/preferences"
	quietly "$dir/log" apt_in "$dir" apt-get update --error-on=any
}

# apt_kernel_closure DIR PACKAGE...: the packages, and every linux-* package that they depend on.
apt_kernel_closure() {
	local dir=$1 package needed

	shift
	for package; do
		echo "$package"
		needed=$(apt_in "$dir" apt-cache -o "Dir::Etc::Preferences=$dir/preferences" \
			depends --important "$package" |
			awk '$1 == "Depends:" && $2 ~ /^linux-(image|binary|modules|base-|headers|kbuild)/ {
				print $2 }')
		# shellcheck disable=SC2086
		apt_kernel_closure "$dir" $needed
	done | sort -u
}

# unpack_debs DESTINATION FILE...
unpack_debs() {
	printf '%s\0' "${@:2}" | xargs -0 -P "$(nproc)" -I{} dpkg-deb -x {} "$1"
}

# apt_unpack DIR DESTINATION PACKAGE...: unpacks the packages without running anything in them.
apt_unpack() {
	local dir=$1 destination=$2

	shift 2
	mkdir -p "$dir/debs" "$destination"
	(
		cd "$dir/debs" || exit
		quietly "$dir/log" apt_in "$dir" apt-get -o "Dir::Etc::Preferences=$dir/preferences" \
			download "$@"
	)
	unpack_debs "$destination" "$dir"/debs/*.deb
	rm -r "$dir/debs"
}

# apt_unpack_with_needs DIR DESTINATION PACKAGE...: the same, with all that they depend on.
apt_unpack_with_needs() {
	quietly "$1/log" apt_in "$1" apt-get install -y --download-only --no-install-recommends \
		-o Debug::NoLocking=1 "${@:3}"
	unpack_debs "$2" "$1"/cache/archives/*.deb
}

# apt_unpack_root ROOT SUITE PACKAGE...: unpacks the packages, and all that they depend on. Their
# scripts do not run, so this makes the few files that every system needs.
apt_unpack_root() {
	local root=$1 dir=$1/.apt

	apt_open "$dir" "$2"
	apt_unpack_with_needs "$dir" "$root" base-passwd mawk "${@:3}"
	rm -rf "$dir"
	ln -sf mawk "$root/usr/bin/awk"
	cp "$root/usr/share/base-passwd/passwd.master" "$root/etc/passwd"
	cp "$root/usr/share/base-passwd/group.master" "$root/etc/group"
}
