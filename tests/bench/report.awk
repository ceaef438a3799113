# SPDX-License-Identifier: GPL-2.0-or-later
# Prints the medians of a row's figures, and then its targets.

function median(name,    n, i, j, sorted) {
	if (name ~ /^[0-9.]+$/)
		return name
	n = count[name]
	if (!n) {
		print "no figure named " name >"/dev/stderr"
		exit 1
	}
	for (i = 1; i <= n; i++) {
		for (j = i; j > 1 && sorted[j - 1] > values[name, i]; j--)
			sorted[j] = sorted[j - 1]
		sorted[j] = values[name, i]
	}
	least = sorted[1]
	most = sorted[n]
	return (sorted[int((n + 1) / 2)] + sorted[int(n / 2) + 1]) / 2
}

function short(value) {
	return sprintf(value >= 100 ? "%.0f" : "%.3g", value)
}

BEGIN { FS = "\t" }

$1 == "figure" {
	if (!count[$2]++)
		names[++nr_names] = $2
	values[$2, count[$2]] = $3 + 0
	units[$2] = $4
}

$1 == "target" { targets[++nr_targets] = $0 }

END {
	for (k = 1; k <= nr_names; k++) {
		name = names[k]
		printf "  %-34s %10s %-5s", name, short(median(name)), units[name]
		print (count[name] > 1 ? " (" short(least) " to " short(most) ")" : "")
	}
	for (k = 1; k <= nr_targets; k++) {
		split(targets[k], t)
		ratio = median(t[3]) / median(t[4])
		met = t[5] == ">=" ? ratio >= t[6] + 0 : ratio <= t[6] + 0
		printf "  %-6s %-56s %8s", t[5] == "" ? "" : met ? "met" : "MISSED", t[2], short(ratio)
		print (t[5] == "" ? "" : "  (" t[5] " " t[6] ")")
	}
}
