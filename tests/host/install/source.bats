# SPDX-License-Identifier: GPL-2.0-or-later
# From "git clone", on a minimal Debian 12. These test the last commit, not the working tree.

load ../../lib/install

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	git clone --quiet --bare "file://$NSDUMP_TOP" nsstatedump.git
}

# in_clone COMMAND-LINE: the options that run it in a fresh clone, as a user who has sudo.
in_clone() {
	printf '%s\n' 'git config --global safe.directory "*"' \
		'git clone file:///srv/nsstatedump.git && cd nsstatedump' "$1" >steps
	clone=(
		'--include=git,make,sudo'
		--customize-hook='copy-in nsstatedump.git steps /srv'
		--customize-hook='chroot "$1" useradd --create-home student'
		--customize-hook='echo "student ALL=(ALL) NOPASSWD: ALL" >"$1/etc/sudoers.d/student"'
		# User namespaces need a real root and a writable /proc, as on a machine.
		--customize-hook='env -i PATH=/usr/sbin:/usr/bin unshare --mount sh -ec "
			mount --rbind \"$1\" \"$1\"; cd \"$1\"; mount -t proc proc proc; mount --move . /
			exec chroot . su - student -c \"bash -eux /srv/steps\""'
	)
}

@test "make install gives working tools, and make uninstall removes them" {
	in_clone 'scripts/deps build optional && sudo make -j"$(nproc)" install'
	# Compiling is slow in a guest, and the packages' test does it there.
	git clone --quiet nsstatedump.git clone
	# Installed headers would bring pahole, for BTF. These are only unpacked.
	make -s -C clone module KDIR="$(clone/scripts/kernel path 6.12)/build" CONFIG_DEBUG_INFO_BTF_MODULES=
	minimal_root root.tar --include=babeltrace2,kmod "${clone[@]}" \
		--customize-hook='copy-in clone/nsstatedump.ko /srv'
	in_guest_root "$PWD/root.tar" "
		insmod /srv/nsstatedump.ko
		bash /use.sh /usr/local $VERSION
		make -C /home/student/nsstatedump uninstall
		left=\$(find /etc /usr -name '*nsdump*' -o -name '*nsstatedump*')
		[[ -z \$left ]]"
}

@test "the README's two commands work on a new machine" {
	in_clone 'time make demo && time make demo && time make test'
	run -0 minimal_root /dev/null "${clone[@]}"
	assert_matches "$output" 'lttng_statedump_process_state.*"worker"'
	assert_matches "$output" $'\n[1-9][0-9]* passed, 0 failed'
	grep -E '^real|^[0-9]+ passed' <<<"$output" | sed 's/^/# /' >&3
}
