#!/bin/bash
# Runs one task, in the attempt's folder. Its variables have names that no job may set.
SUNWARD_FOLDER=$PWD
export SUNWARD_RANK=$SLURM_PROCID

# Copies up to the limit without buffering, then discards, so that the command can write on.
keep() {
    trap '' XFSZ TERM
    ulimit -f "$SUNWARD_LOG_KIB"
    cat || cat >/dev/null
} 2>/dev/null

# Each item of the two files ends with a NUL. They are read as data, and never evaluated.
run() {
    local SUNWARD_ITEM SUNWARD_WORDS=() SUNWARD_FIXED=()
    while IFS= read -r -d '' SUNWARD_ITEM; do
        SUNWARD_WORDS+=("$SUNWARD_ITEM")
    done <"$SUNWARD_FOLDER/arguments"
    while IFS= read -r -d '' SUNWARD_ITEM; do
        # Unsetting takes away what a name means to bash. Unlike env, export shows no value in ps.
        if unset -v "${SUNWARD_ITEM%%=*}" 2>/dev/null; then
            export "${SUNWARD_ITEM?}" 2>/dev/null
        else
            SUNWARD_FIXED+=("$SUNWARD_ITEM")
        fi
    done <"$SUNWARD_FOLDER/environment"
    # Without nice between them, env would take a program with "=" in its name for a variable.
    exec /usr/bin/env -- "${SUNWARD_FIXED[@]}" /usr/bin/nice -n 0 -- "${SUNWARD_WORDS[@]}"
}

# It outlives the command, which Slurm may otherwise lose track of.
trap : TERM
exec 3> >(keep >"$SUNWARD_RANK.stdout")
keepers=($!)
exec 4> >(exec 3>&- && keep >"$SUNWARD_RANK.stderr")
keepers+=($!)
(cd work && run) >&3 2>&4 3>&- 4>&-
code=$?
exec 3>&- 4>&-
# The first task to fail gives the job its exit code.
((code == 0)) || (set -C && echo "$code" >failure) 2>/dev/null

# What the command left running may hold its streams open.
for _ in {1..100}; do
    kill -0 "${keepers[0]}" || kill -0 "${keepers[1]}" || break
    sleep 0.05
done 2>/dev/null
exit "$code"
