# SPDX-License-Identifier: GPL-2.0-or-later
# Usage: awk -f judge-java-leaves.awk LEAVES
#
# Compares the inlined frames that are given for a JVM with default flags with the JVM's full
# information. LEAVES is from "step -l" of tests/programs/java. Prints these numbers of samples:
#
#   EXACT     the stacks are the same, and no frame is inferred
#   INFERRED  they are the same, with frames that are
#   SHORT     all frames are right, but an inlined method counts for a caller
#   DEEPER    the JVM names only a caller of the frames that are marked as inferred
#   MISTAKEN  it names another method in the place of such a frame
#   WRONG     a frame that is not marked is wrong

{
	known = split($1, truth, ";")
	given = split($2, ours, ";")
	# An intrinsic is no method. It is named by its address, below whichever of them called it.
	if (truth[known] !~ /\./ && truth[known] == ours[given]) {
		known--
		given--
	}
	for (i = 1; i <= given; i++)
		if (i > known || (ours[i] != truth[i] && ours[i] != truth[i] "?"))
			break
	if (i <= given && ours[i] ~ /\?$/)
		marked[i > known ? "deeper" : "mistaken"]++
	else if (i <= given && ++wrong <= 20)
		print "wrong: " $0 >"/dev/stderr"
	else if (i > given && given < known)
		short++
	else if (i > given && $2 ~ /\?/)
		inferred++
	else if (i > given)
		exact++
}

END { print exact + 0, inferred + 0, short + 0, marked["deeper"] + 0, marked["mistaken"] + 0, wrong + 0 }
