# SPDX-License-Identifier: GPL-2.0-or-later
# The fourth lab, with its edits made in a copy of the checkout.

load ../../lib/common
load ../../lib/labs

BATS_TEST_TIMEOUT=1800

# apply_edits PAGE: in the file that the text last named, a diff's "+" lines replace its "-" line.
apply_edits() {
	local line file old new text source='`((include|module)/[a-z_/]+\.[ch])`'

	while IFS= read -r line; do
		case $line in
		-$'\t'*) old=${line#-}$'\n' new= ;;
		+$'\t'*) new+=${line#+}$'\n' ;;
		'```')
			[[ -n $old ]] || continue
			text=$(<"$file")
			assert_contains "$text" "$old"
			printf '%s\n' "${text/"$old"/"$new"}" >"$file"
			old=
			;;
		*) [[ ! $line =~ $source ]] || file=${BASH_REMATCH[1]} ;;
		esac
	done <"$1"
}

@test "lab 4: a field of your own" {
	local page=$NSDUMP_TOP/docs/labs/4-own-field.md

	cd "$BATS_TEST_TMPDIR"
	cp -r "$NSDUMP_TOP"/{Makefile,Kbuild,VERSION,include,mk,module,scripts,tests,tools} .
	apply_edits "$page"
	unset NSDUMP_BUILD
	make -s CFLAGS=-O0 build/bin/nsdump-read build/plugin/babeltrace-plugin-nsstatedump.so
	cp "$page" page.md
	scripts/guest bash -c '. tests/lib/labs.bash && lab_transcript page.md' >transcript
	compare_lab "$page" transcript
}
