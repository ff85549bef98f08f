# shellcheck shell=bash
_cuwhy() {
    local line=${COMP_LINE:0:COMP_POINT} words word
    # COMP_WORDS is split at "=", so the line is split again.
    read -ra words <<<"$line"
    [[ $line == *[[:space:]] ]] && words+=("")
    COMPREPLY=()
    while IFS=$'\t' read -r word _; do
        [[ $COMP_WORDBREAKS == *=* ]] && word=${word#*=}
        COMPREPLY+=("$word")
    done < <("${1/#\~/$HOME}" completion words -- "${words[@]:1}" 2>/dev/null)
    # In the place of a command, a target may stand too.
    if [[ ${#words[@]} == 2 && -n $2 && $2 != -* && ${#COMPREPLY[@]} != 0 ]]; then
        compopt -o filenames 2>/dev/null
        mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$2")
    fi
}
complete -o default -F _cuwhy cuwhy
