# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Bash completion for nsdump and nsdump-read. Commands and options are read from --help, so that
# they are those of the installed version.

_nsdump_commands() {
	"$1" --help 2>/dev/null | sed -n 's/^  *\([a-z][a-z]*\)   *[^ ].*/\1/p'
}

_nsdump_options() {
	echo --help
	"$@" --help 2>/dev/null | sed -n 's/^ *\(-[A-Za-z], \)\{0,1\}\(--[a-z][a-z-]*\).*/\2/p'
}

# Prints the values of an option; fails if the option takes a file or nothing.
_nsdump_values() {
	case $1 in
	--source) echo auto module bpf procfs ;;
	--call-graph) echo auto fp dwarf ;;
	--wait) echo all lock disk throttled runnable sleeping idle running ;;
	--event)
		echo cpu-clock off-cpu page-faults major-faults context-switches cycles instructions \
			cache-misses branch-misses
		[[ $2 == record ]] || echo wall
		;;
	--format) [[ $2 == export ]] && echo folded html pprof otlp perfetto sysprof ctf capture ;;
	--ns | --from | --to) echo host "$(lsns --type pid --noheadings --output NS 2>/dev/null)" ;;
	*) return 1 ;;
	esac
}

_nsdump() {
	local program=$1 word=$2 previous=$3 command=() words

	# Bash splits --option=value into three words.
	[[ $word != = ]] || word=
	[[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
	[[ ${program##*/} != nsdump ]] || command=("${COMP_WORDS[1]}")

	if ((${#command[@]} && COMP_CWORD == 1)); then
		words="$(_nsdump_commands "$program") --help --version"
	elif [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " == *' -- '* ]]; then
		[[ $previous != -- ]] || words=$(compgen -c -- "$word")
	elif ! words=$(_nsdump_values "$previous" "${command[*]}") && [[ $word == -* ]]; then
		words=$(_nsdump_options "$program" "${command[@]}")
	fi
	mapfile -t COMPREPLY < <(compgen -W "${words:-}" -- "$word" | sort -u)
}

complete -o default -F _nsdump nsdump nsdump-read
