# shellcheck shell=bash
# Completes sunward and sunward-agent from their own --help, so it is never out of date.

_sunward() {
    local program=$1 word=$2 previous=$3 choices=
    if ((COMP_CWORD == 1)); then
        choices=$("$program" --help | sed -n 's/^\([a-z][a-z-]*\)  .*/\1/p')
    elif [[ $word == -* ]]; then
        choices=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null |
            sed -n 's/^  \(-., \)\{0,1\}\(--[a-z-]*\).*/\2/p')
    elif [[ $previous == token ]]; then
        choices="list create revoke"
    elif [[ $previous == hosts ]]; then
        choices="join leave"
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _sunward sunward sunward-agent
