# shellcheck shell=bash
# For a script that must leave no process behind, not even those that detach, as QEMU does.

# Runs the script again as the child of a subreaper, which inherits its orphans. The script gets
# SIGTERM if the subreaper is killed.
run_under_reaper() {
    if [[ ${SUNWARD_REAPER:-} != "$PPID" ]]; then
        SUNWARD_REAPER=$$ exec tini -s -- \
            env --default-signal=INT setpriv --pdeathsig TERM bash "$0" "$@" </dev/null
    fi
}

# Sends a signal to the script's children and orphans until none is left. False if some are left
# after 20 seconds.
stop_descendants() {
    local signal=$1 deadline=$((SECONDS + 20)) children child left
    disown -a
    while ((SECONDS < deadline)); do
        children=$(exec pgrep --parent "$SUNWARD_REAPER,$$") || true
        left=false
        for child in $children; do
            if ((child != $$)); then
                left=true
                kill "-$signal" "$child" 2>/dev/null || true
            fi
        done
        $left || return 0
        sleep 0.05
    done
    return 1
}
