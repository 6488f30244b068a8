#!/bin/sh
# Runs a task's command inside its VM, once however often it is called.
# Arguments: FILES LIMIT_BLOCKS
# It reads FILES.argv, and writes FILES.stdout, FILES.stderr and, in FILES.status, these lines:
#   started PID UPTIME
#   exited CODE UPTIME
#   drained
files=$1
limit_blocks=$2
export HOME="${HOME:-/root}"

[ -f "$files.argv" ] && (set -C && : >"$files.claim") || exit
exec 3>>"$files.status" 4>"$files.stdout" 5>"$files.stderr"

report() {
    read -r uptime _ </proc/uptime
    echo "$1 $2 $uptime" >&3
}

# Copies up to the limit without buffering, then discards, so that the command can write on.
keep() {
    trap '' XFSZ
    ulimit -f "$limit_blocks"
    cat || cat >/dev/null
}

run() {
    echo 0 >/proc/self/oom_score_adj
    cd "$HOME" || cd / || exit
    exec 2>&6 3>&- 4>&- 5>&- 6>&-
    # Each argument ends with a byte that UTF-8 never holds. They are split, never evaluated.
    IFS=$(printf '\370')
    set -f
    # shellcheck disable=SC2046
    set -- $(cat "$files.argv")
    # In a session of its own, the command's "kill 0" spares this script and the guest agent.
    command -v setsid >/dev/null && exec setsid -- "$@"
    exec "$@"
}

echo -1000 >/proc/self/oom_score_adj
report started $$
{
    {
        (run)
        report exited $?
    } | keep >&4
} 6>&1 | keep >&5
echo drained >&3
