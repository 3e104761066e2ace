# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Bash completion for datatype-prof. Commands, options, keys and formats come from its --help.

# Offer those of the words on standard input that start with $1, each after $2.
_datatype_prof_offer() {
	mapfile -t COMPREPLY < <(compgen -P "${2-}" -W "$(cat)" -- "$1")
}

_datatype_prof() {
	local program=${1/#\~\//$HOME/} word=$2 option=$3 command=${COMP_WORDS[1]} help head

	COMPREPLY=()
	if ((COMP_CWORD == 1)) || [[ $command == help ]]; then
		compopt +o default 2>/dev/null
		_datatype_prof_offer "$word" < <("$program" --help | sed -n 's/^  \([a-z]*\)  .*/\1/p')
		return
	fi
	# What follows "record --" is another program's command line.
	if [[ $command == record && " ${COMP_WORDS[*]:0:COMP_CWORD} " == *" -- "* ]]; then
		[[ $option != -- ]] || mapfile -t COMPREPLY < <(compgen -c -- "$word")
		return
	fi
	help=$("$program" "$command" --help 2>/dev/null) || return
	# Bash splits "--format=csv" into three words.
	[[ $option != = ]] || option=${COMP_WORDS[COMP_CWORD - 2]}
	if [[ $option == --format ]]; then
		_datatype_prof_offer "$word" < <(sed -n 's/.*Write one of://p' <<<"$help" | tr -d ,)
	elif [[ $command =~ ^(report|top|diff)$ && ($option == -s || $option == --sort) ]]; then
		[[ $command == report ]] || help=$("$program" report --help)
		head=${word%"${word##*,}"}
		compopt -o nospace 2>/dev/null
		_datatype_prof_offer "${word##*,}" "$head" < <(
			sed -n '/^Sort keys:/,/^$/{s/^Sort keys://;p}' <<<"$help")
	elif [[ $word == -* ]]; then
		_datatype_prof_offer "$word" < <(
			sed -n 's/^  \(-., \)\?\(--[a-z_-]*\).*/\2/p' <<<"$help")
	fi
}

complete -o default -F _datatype_prof datatype-prof
