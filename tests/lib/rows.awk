# SPDX-License-Identifier: GPL-2.0-or-later
# Turns the level records of ids-truth, of nsdump-read --json or of babeltrace2 into equal rows:
#
#    1 tid      5 vpid        9 ns_inum         13 net_ns    17 cgroup_ns         21 uid
#    2 level    6 ppid       10 parent_ns_inum  14 uts_ns    18 time_ns           22 type
#    3 vtid     7 vppid      11 pid_ns          15 ipc_ns    19 cgroup_id         23 state
#    4 pid      8 nr_levels  12 mnt_ns          16 user_ns   20 monotonic_offset
#
# and then the start in ticks of the task, its process, its parent and its namespace (24 to 27), and
# the name (28), with %XX for a space or a control character. jq is too slow under emulation.

BEGIN {
	nr_columns = split("tid level vtid pid vpid ppid vppid nr_levels ns_inum parent_ns_inum " \
		"pid_ns mnt_ns net_ns uts_ns ipc_ns user_ns cgroup_ns time_ns cgroup_id " \
		"monotonic_offset uid type state ticks pid_ticks ppid_ticks ns_ticks", columns)
	for (code = 1; code < 127; code++) {
		hex = sprintf("%02x", code)
		meaning["u00" hex] = code <= 32 ? "%" hex : sprintf("%c", code)
	}
	meaning["ufffd"] = "\357\277\275"
	meaning["n"] = "%0a"
	meaning["e"] = "%1b"
}

function decode(text,    name, at, escape) {
	gsub(/ /, "%20", text)
	while ((at = index(text, "\\"))) {
		escape = substr(text, at + 1, substr(text, at + 1, 1) == "u" ? 5 : 1)
		name = name substr(text, 1, at - 1) (escape in meaning ? meaning[escape] : escape)
		text = substr(text, at + 1 + length(escape))
	}
	return name text
}

function ticks(ns) {
	return length(ns) > 7 ? substr(ns, 1, length(ns) - 7) : ns == "" ? "missing" : 0
}

# The machine has not slept, so the two clocks differ only by the moment between their readings.
# A tick can fall in that moment, so another task's start is looked up at the end, in its own record.
# Early in a boot the clock is coarse, and several tasks have one start.
function add_ticks() {
	field["ticks"] = ticks(field["start_boottime"])
	ticks_of["@" field["start_time"]] = field["ticks"]
	ticks_of["@" field["start_time"] "/" field["tid"]] = field["ticks"]
	field["pid_ticks"] = "@" field["pid_start_time"] "/" field["pid"]
	field["ppid_ticks"] = "@" field["ppid_start_time"] "/" field["ppid"]
	field["ns_ticks"] = "@" field["ns_start_time"]
	if (field["ns_level"] != field["level"] ||
	    (field["start_boottime"] - field["start_time"]) ^ 2 > 1e18)
		field["level"] = "inconsistent"
}

/lttng_statedump_process_state|"pgid":/ && match($0, /name(":| = )"([^"\\]|\\.)*"/) {
	name = substr($0, RSTART, RLENGTH - 1)
	sub(/^name(":| = )"/, "", name)
	line = substr($0, 1, RSTART - 1) substr($0, RSTART + RLENGTH)
	sub(/^[^{]*\{[" ]*/, "", line)
	split("", field)
	n = split(line, words, /[":, =}]+/)
	for (i = 1; i < n; i += 2)
		field[words[i]] = words[i + 1]
	if (!("ticks" in field))
		add_ticks()
	row = ""
	for (i = 1; i <= nr_columns; i++)
		row = row (columns[i] in field ? field[columns[i]] : "missing") " "
	rows[++nr_rows] = row decode(name)
}

END {
	for (n = 1; n <= nr_rows; n++) {
		$0 = rows[n]
		for (i = 25; i <= 27; i++)
			if ($i in ticks_of)
				$i = ticks_of[$i]
			else if (split($i, parts, "[@/]") > 1)
				$i = ticks(parts[2])
		print | "sort -k1,1n -k2,2n"
	}
}
