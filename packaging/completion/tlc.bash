# shellcheck shell=bash
# Completion for tlc(1), which `tlc complete` supplies.
_tlc() {
    local words=() lines word at kind suffixes current=$2
    # Bash splits words at '=', which tlc wants joined.
    for ((at = 1; at <= COMP_CWORD; at++)); do
        word=${COMP_WORDS[at]}
        if ((at > 1)) && [[ $word == = || ($word && ${COMP_WORDS[at - 1]} == =) ]]; then
            words[-1]+=$word
        else
            words+=("$word")
        fi
    done
    mapfile -t lines < <("${1/#\~/$HOME}" complete -- "${words[@]}" 2>/dev/null)
    read -r kind suffixes <<<"${lines[0]}"
    COMPREPLY=()
    for word in "${lines[@]:1}"; do
        word=${word%%$'\t'*}
        COMPREPLY+=("${word#*=}")
    done
    case $kind in
    folders) compopt -o dirnames 2>/dev/null ;;
    files)
        if [[ ! $suffixes ]]; then
            compopt -o default 2>/dev/null
            return 0
        fi
        compopt -o filenames -o plusdirs 2>/dev/null
        while IFS= read -r word; do
            [[ $word != *.* || " $suffixes " != *" .${word##*.} "* ]] || COMPREPLY+=("$word")
        done < <(compgen -f -- "$current")
        ;;
    esac
    return 0
}
complete -F _tlc tlc
