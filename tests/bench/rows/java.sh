# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2154
# Whole stacks of a Java service, and the shares of a program whose split of time is known

# PARTS picks some of the three, and JDKS some of the versions.
read -ra PICKED <<<"${PARTS:-services splits leaves}"
read -ra VERSIONS <<<"${JDKS:-17 21 25}"
CLASSES=$build/tests/programs/java
DESCRIBED=(-XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints)

java_of() {
	if [[ $1 == 17 ]]; then
		echo /usr/lib/jvm/java-17-openjdk-amd64/bin/java
	else
		echo "$cache/conda-openjdk-$1/env/lib/jvm/bin/java"
	fi
}

# record_java NAME VERSION SECONDS JAVA-ARGUMENT...: in a container that has started by then.
record_java() {
	local java

	say "recording $1"
	mkdir "$1"
	bwrap --unshare-all --die-with-parent --hostname java --ro-bind / / --dev /dev --proc /proc \
		--bind "$1" /mnt --chdir /mnt "$(java_of "$2")" -cp "$CLASSES" "${@:4}" &
	java=$!
	until [[ -e $1/ready ]]; do
		kill -0 "$java"
		sleep 0.5
	done
	[[ $1 != split-* ]] || until [[ -e $1/times ]]; do sleep 0.5; done
	nsdump record --source=module -o "$1/capture" -- bash -c \
		'[[ -e $1/times ]] || exec sleep "$2"
		echo "$(<"$1/times")" >"$1/before"; sleep "$2"; echo "$(<"$1/times")" >"$1/after"' - "$1" "$3" 2>"$1/log"
	kill "$java"
	wait "$java" || true
	cp -r "$1" "$NSDUMP_SHARE"
}

record_services() {
	local version

	# Under emulation, the kernel's names take seconds at the end of each recording.
	mount --bind /dev/null /proc/kallsyms
	for version in "${VERSIONS[@]}"; do
		record_java "service-$version" "$version" 12 shop.Shop
	done
}

record_splits() {
	local version=${VERSIONS[0]}

	mount --bind /dev/null /proc/kallsyms
	record_java split-g1 "$version" 2 -XX:+UseG1GC shop.Split timed
	record_java split-serial "$version" 2 -XX:+UseSerialGC shop.Split timed
	record_java split-described "$version" 2 -XX:+UseSerialGC "${DESCRIBED[@]}" shop.Split timed
}

fold_main_thread() {
	nsdump export -i "$1/capture" --format folded --ns java 2>/dev/null | grep -F ';java;java;' >"$1/samples"
}

judge_service() {
	local whole wrong other

	fold_main_thread "$1"
	read -r whole wrong other < <(awk -f "$top/tests/lib/judge-java.awk" "$1"/{paths,samples})
	figure "$1.samples" $((whole + wrong + other))
	figure "$1.whole" "$(compute "100 * $whole / ($whole + $wrong + $other)")" %
	figure "$1.wrong" "$wrong"
	target "$1: whole stacks, in %" "$1.whole" 1 '>=' 97
	target "$1: wrong stacks" "$1.wrong" 1 '<=' 0
}

# Both shares are of all the thread's time. The error is in standard deviations of a share of so many samples.
judge_split() {
	fold_main_thread "$1"
	awk -v "name=$1" -v "times=$(<"$1/before") $(<"$1/after")" '
		BEGIN {
			split(times, t)
			for (i = split("light medium heavy", methods); i; i--)
				known[methods[i]] = (t[i + 4] - t[i]) / (t[8] - t[4])
		}
		{
			total += $NF
			for (method in known)
				found[method] += index($0, ";shop.Split." method " ") ? $NF : 0
		}
		END {
			printf "figure\t%s.samples\t%d\n", name, total
			for (method in known) {
				share = found[method] / total
				error = (share - known[method]) ^ 2 / (known[method] * (1 - known[method]) / total)
				worst = error > worst ? error : worst
				printf "figure\t%s.%s\t%f\t%%\n", name, method, 100 * share
				printf "figure\t%s.%s.timed\t%f\t%%\n", name, method, 100 * known[method]
			}
			printf "figure\t%s.error\t%f\n", name, sqrt(worst)
		}' "$1/samples" >>"$FIGURES"
	target "$1: largest error, in deviations" "$1.error" 1 '<=' 3
}

measure_services() {
	local name

	in_guest --memory 3G --env "JDKS=${VERSIONS[*]}" -- record_services
	for name in service-*; do
		judge_service "$name"
	done
}

# Emulated CPUs that take turns would put each other's time on the program's clock.
measure_splits() {
	local name

	in_guest --memory 3G --icount --env "JDKS=${VERSIONS[*]}" -- record_splits
	for name in split-*; do
		judge_split "$name"
	done
}

# judge_leaves NAME: the file "leaves".
judge_leaves() {
	local kinds=(exact inferred short deeper mistaken) counts total i

	read -ra counts < <(awk -f "$top/tests/lib/judge-java-leaves.awk" leaves)
	total=$(wc -l <leaves)
	figure "$1.samples" "$total"
	for i in "${!kinds[@]}"; do
		figure "$1.${kinds[i]}" "$(compute "100 * ${counts[i]} / $total")" %
	done
	figure "$1.wrong" "${counts[-1]}"
	target "$1: wrong frames without a mark" "$1.wrong" 1 '<=' 0
}

# On the host, since the JVM must have had the time to compile.
measure_leaves() {
	local version collector

	for version in "${VERSIONS[@]}"; do
		for collector in G1 Serial; do
			rm -f ready
			"$CLASSES/step" -l 1000 1 0 0 "$(java_of "$version")" -cp "$CLASSES" \
				"-XX:+Use${collector}GC" "${DESCRIBED[@]}" shop.Shop
			judge_leaves "leaves-$version-${collector,}"
		done
	done
}

row() {
	local version part

	need bwrap javac
	for version in "${VERSIONS[@]}"; do
		[[ $version == 17 ]] || conda_path "openjdk=$version" >/dev/null
	done
	for part in "${PICKED[@]}"; do
		"measure_$part"
	done
}
