# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2154
# Questions to a journal of a week, and to one of an hour

# ask JOURNAL: about the processes that its generator listed, at their moment.
ask() {
	local kind pid at

	while read -r kind pid at; do
		measure "$1.who-$kind" nsdump who -i "$1" --from host --at "$at" "$pid" >shown
	done <"$1.processes"
	read -r kind pid at <"$1.processes"
	measure "$1.report" nsdump report -i "$1" --since "$at" --until "$(compute "$at + 300")" \
		>shown 2>&1
}

row() {
	local journal question pid

	"$build/tests/programs/journal/week" hour 1 >hour.processes
	"$build/tests/programs/journal/week" week 168 >week.processes
	for _ in $(rounds); do
		ask hour
		ask week
	done
	# Without a time it reads everything, so once.
	for journal in hour week; do
		read -r _ pid _ <"$journal.processes"
		measure "$journal.who-ever" nsdump who -i "$journal" --from host "$pid" >shown
	done
	for question in who-brief who-lasting who-endless report; do
		target "$question, time: week / hour" {week,hour}."$question".wall '<=' 2
		target "$question, memory: week / hour" {week,hour}."$question".rss '<=' 2
	done
	target 'who without --at, time: week / hour' {week,hour}.who-ever.wall
	target 'who without --at, memory: week / hour' {week,hour}.who-ever.rss
}
