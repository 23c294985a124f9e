# Bash completion for pmusim. Commands, options and names all come from the program itself.

# _pmusim_names PROGRAM LIST
_pmusim_names() {
    "$1" list "$2" 2>/dev/null | sed -n 's/^  \([^ ][^ ]*\).*/\1/p'
}

# _pmusim_values PROGRAM ROW: what may follow the option whose row of --help this is.
_pmusim_values() {
    case $2 in
    *' NAME|FILE '*) _pmusim_names "$1" machines ;;
    *' KEY=VALUE'*) _pmusim_names "$1" settings | sed 's/$/=/' ;;
    *' EVENT,'*) _pmusim_names "$1" events ;;
    *' MODE '*) sed 's/.* MODE *//; s/ (.*//; s/, \| or /\n/g' <<<"$2" ;;
    esac
}

_pmusim() {
    local program=${1/#\~/$HOME} words word option help row choices='' before='' choice
    local command=()

    # Bash also splits at = and :, so the words are taken from the line.
    read -ra words <<<"${COMP_LINE:0:COMP_POINT}."
    word=${words[-1]%.} option=${words[-2]}
    if [[ ${#words[@]} -gt 2 && ${words[1]} != -* ]]; then command=("${words[1]}"); fi
    if [[ $word == --*=* ]]; then option=${word%%=*} word=${word#*=}; fi
    COMPREPLY=()
    help=$("$program" "${command[@]}" --help 2>/dev/null) || return
    row=$(grep -E '^  (-., )?--[a-z-]+ [^ ]' <<<"$help" | grep -F -e "  $option " -e "  $option," -e ", $option ")

    if [[ " ${words[*]} " == *' -- '* ]]; then
        choices='' # the recorded program and its arguments
    elif [[ $option == -* && $row ]]; then
        choices=$(_pmusim_values "$program" "$row")
        if [[ $row == *' EVENT,'* ]]; then before=${word%"${word##*,}"}; fi
    elif [[ $word == -* ]]; then
        choices=$(sed -n 's/^  \(-., \)\?\(--[a-z-]*\).*/\2/p' <<<"$help")
    elif [[ ${#words[@]} == 2 ]]; then
        choices=$(sed -n 's/^  pmusim \([a-z]*\).*/\1/p' <<<"$help")
    elif [[ ${#words[@]} == 3 ]]; then
        choices=$(sed -n '1s/^Usage: pmusim [a-z]* \[\?\([a-z]*|[a-z|]*\).*/\1/p' <<<"$help" | tr '|' '\n')
    fi

    # Only $2, the last piece of the word, gets replaced. With no reply, bash offers files.
    while IFS= read -r choice; do
        if [[ $choice && $before$choice == "$word"* ]]; then
            choice=$before$choice
            COMPREPLY+=("${choice:${#word}-${#2}}")
        fi
    done <<<"$choices"
    if [[ ${COMPREPLY[0]:-} == *= ]]; then compopt -o nospace 2>/dev/null; fi
    return 0
}

complete -o default -F _pmusim pmusim
