# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2034
# For tests of events and traces. Load it after helpers/common or helpers/guest.

# Writes captures with known values; see tests/programs/events/story.c.
STORY=$NSDUMP_BUILD/tests/programs/events/story

# Both kinds of event lines, from standard input, as JSON Lines in one spelling.
as_json() {
	"$NSDUMP_TOP/tests/host/events/pretty.py"
}

# make_trace FOLDER [DOMAIN [CLOCK]] <JSON-LINES
make_trace() {
	"$NSDUMP_TOP/tests/host/events/make_trace.py" "$@"
}

# bt_json ARGUMENT...: what babeltrace2 reads, as JSON Lines.
bt_json() (
	set -o pipefail
	babeltrace2 --clock-cycles --no-delta --fields=emf "$@" | as_json
)

# pick FILE EVENT JQ-EXPRESSION: a line for each such event.
pick() {
	jq -c --arg event "$2" "select(.event == \$event) | $3" "$1"
}

# unwrapped TEXT: babeltrace2 folds its error messages.
unwrapped() {
	tr -s ' \n' ' ' <<<"$1"
}
