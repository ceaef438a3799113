# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC1091
# The start-up file of "make shell", and so the setting of the demo and the labs.

. "$NSDUMP_TOP/tools/babeltrace/babeltrace2.sh"
. "$NSDUMP_TOP/scripts/lib/containers.bash"
[[ -d /sys/module/nsstatedump ]] || insmod "$NSDUMP_MODULE"

if [[ $- == *i* ]]; then
	. "$NSDUMP_TOP/tools/completion/nsdump.bash"
	PS1='guest# '
	cat <<-END
		Linux $(uname -r) in an emulator, with nsstatedump.ko loaded. To begin:

		    start_containers
		    nsdump tree
		    nsdump-read | babeltrace2

		docs/labs has exercises. Leave with "exit". Files are lost then, except those in
		$NSDUMP_SHARE.

	END
fi
