#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# kernels: 6.12
# shellcheck disable=SC2154,SC2016
# nsdump top, printed and in a terminal.

load ../../lib/guest
load ../../lib/record

setup_file() {
	load_module
	localize_programs
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	export LC_ALL=C.UTF-8
}

cleanup() {
	[[ ! -S tmux ]] || in_tmux kill-server 2>/dev/null || true
}

has() {
	grep -qE "$2" "$1"
}

# start_web: a container "web" whose pid 1, $spinner on the host, spins in spin_a().
start_web() {
	spawn boxed web --ro-bind "$SPIN-a" /spin-a --info-fd 5 /spin-a 0 5>info
	wait_until has info child-pid
	spinner=$(sed -n 's/.*"child-pid": \([0-9]*\).*/\1/p' info)
}

in_tmux() {
	tmux -S tmux -f /dev/null "$@"
}

# in_terminal COMMAND: at 80x24. The terminal's modes before and after it go to two files.
in_terminal() {
	rm -f after
	in_tmux new-session -d -x 80 -y 24 \
		"echo earlier text; stty -g >before; sh -c 'echo \$\$ >pid; exec $1'; echo status \$?
		stty -g >after; exec cat"
}

screen_has() {
	screen=$(in_tmux capture-pane -p)
	[[ $screen =~ $1 ]]
}

# press REGEX [KEY...]: waits for the screen to match.
press() {
	(($# == 1)) || in_tmux send-keys "${@:2}"
	wait_until screen_has "$1" || fail "$screen"
}

# pause_on TEXT: on a busy host, an interval can have lost all its samples.
pause_on() {
	press PAUSED p
	[[ $screen != *"$1"* ]] || return 0
	press $'%]\n' p
	return 1
}

assert_restored() {
	wait_until test -s after
	assert_equal "$(<after)" "$(<before)"
	assert_equal "$(in_tmux display -p '#{alternate_on} #{cursor_flag} #{keypad_cursor_flag}')" '0 1 0'
	press "earlier text.*$1"
	in_tmux kill-session
}

@test "top --batch has every container that was born and gone between two updates" {
	start_web
	spawn nsdump top --source=module -d 1 >out
	wait_until has out "^ +[0-9.]+ +$spinner +1 +web +spin-a +/spin-a 0$"
	"$WORKLOADS/top-churn" 20
	wait_until has out 'churn-20 +mayfly +exit'
	assert_equal "$(sed -nE 's/.* [0-9]+ +1 +churn-([0-9]+) +mayfly +exit 3.*/\1/p' out | sort -n)" \
		"$(seq 20)"
	assert_equal "$(grep -cE ' - +(1|-) +1 +1 +churn-[0-9]+ +mayfly: exit 3$' out)" 20
}

@test "top takes the selection, and refuses what it cannot mean" {
	start_web
	for selection in '--ns web' "--pid $spinner"; do
		# shellcheck disable=SC2086
		run -0 --separate-stderr nsdump top --batch -n 2 -d 0.3 $selection
		assert_equal "$(grep -c ' 1 process, 0 born, 0 gone' <<<"$output")" 2
		assert_matches "$output" " $spinner +1 +web +spin-a"
		refute_contains "$output" host
	done
	run -1 --separate-stderr nsdump top -n 1 -d 0.1 --ns absent
	assert_contains "$stderr" absent
	run -0 --separate-stderr nsdump top -d 0.1 --name spin-a --until +1s
	assert_matches "$output" " 1 process,.* $spinner +1 +web +spin-a"
	for wrong in '-d 0' '-n 0' '--ns id:2' '--pid x'; do
		# shellcheck disable=SC2086
		run -2 nsdump top $wrong
	done
}

@test "top leads from a container to its callers, and takes its keys" {
	start_web
	spawn "$WORKLOADS/demo-busy" $'\e]2;x\a\e[2J\xc2\x9b漢' 5
	in_terminal 'nsdump top --source=module -d 1'
	press "CONTAINER.* web.*PID +VPID.* $spinner +1 +web +spin-a"
	press '\\x1b]2;x.*漢' / x1b Enter
	refute_contains "$(in_tmux display -p '#{pane_title}')," x,
	press 'Containers +\[1/1 by CPU%] \[/web]' / C-u web Enter
	press "Containers > web .* $spinner +1 +web" Enter
	press "PIDS.* $spinner/1 " i
	press "> spin-a $spinner .*FUNCTION.*spin_a +/spin-a" Enter
	wait_until pause_on spin_a
	press '> spin_a .*CALLER.* 100.0 +burn ' / spin_a Enter Enter
	press '> spin_a < burn .* main ' Enter
	press 'by FUNCTION].*FILE.[ 0-9.]+_' Left Left / C-u Enter s s
	press 'by FUNCTION, reversed]' r
	paused=${screen%%$'\n'*}
	press 'Press any key' '?'
	press 'all processes.*PAUSED' x Tab Tab
	assert_equal "${screen%%$'\n'*}" "$paused"
	in_tmux resize-window -x 120 -y 40
	press $'^([^\n]*\n){39}Enter open'
	in_tmux resize-window -x 12 -y 3
	press $'^([^\n]*\n){2}.{1,12}$'
	in_tmux resize-window -x 80 -y 24
	press $'^([^\n]*\n){23}Enter open[^\n]*q quit$'
	in_tmux send-keys q
	assert_restored 'status 0'
}

@test "top gives the terminal back after a signal or an error" {
	ulimit -c 0
	for signal in TERM SEGV; do
		in_terminal 'nsdump top -d 0.2'
		press VPID
		kill "-$signal" "$(<pid)"
		assert_restored "status $((128 + $(kill -l $signal)))"
	done
	in_terminal 'nsdump top -d 0.2 --until -1h'
	assert_restored 'lies in the past.*status 1'
	in_terminal 'env TERM=dumb nsdump top'
	assert_restored 'use --batch.*status 1'
}
