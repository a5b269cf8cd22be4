# shellcheck shell=bash
# The options and their values come from the command's own help.
_wavejit() {
    local word=${COMP_WORDS[COMP_CWORD]} index=1 help value words
    help=$("${COMP_WORDS[0]}" --help)
    # Passes over the options, up to the program or to the one whose value is being typed.
    while ((index < COMP_CWORD)) && [[ ${COMP_WORDS[index]} == --?* ]]; do
        value=$(sed -n "s/^  ${COMP_WORDS[index]//[^a-z-]/} \([^ ][^ ]*\).*/\1/p" <<<"$help")
        index=$((index + (${#value} ? 2 : 1)))
    done
    if ((index > COMP_CWORD)); then
        case ${COMP_WORDS[COMP_CWORD - 1]} in
        --gpu) words="all $(sed -n 's/^GPUs: //p' <<<"$help" | tr -d ,)" ;;
        --check) words="all memory race waitcnt init" ;;
        *) [[ $value != *'|'* ]] || words=${value//|/ } ;;
        esac
    elif ((index == COMP_CWORD)) && [[ $word == -* ]]; then
        words=$(grep -o '^  --[a-z-]*' <<<"$help")
    elif ((COMP_CWORD == 1)) && [[ $word != */* ]]; then
        words="disasm doctor gpus status $(compgen -c -- "$word")"
    fi
    mapfile -t COMPREPLY < <(compgen -W "${words:-}" -- "$word")
}
complete -o default -F _wavejit wavejit
