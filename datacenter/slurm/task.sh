#!/bin/bash
# Runs one task, in the attempt's folder. Its variables have names that no job may set.
# usage: task.sh ROLL START_FACTS, which batch.sh explains
SUNWARD_FOLDER=$PWD
export SUNWARD_RANK=$SLURM_PROCID
: >"$1/$SUNWARD_RANK" || exit
((SUNWARD_RANK > 0)) || printf 'started %(%s)T %s\n' -1 "$2" >>status

# Copies up to the limit without buffering, then discards, so that the command can write on.
keep() {
    trap '' XFSZ TERM
    ulimit -f "$SUNWARD_LOG_KIB"
    cat || cat >/dev/null
}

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
trap 'SUNWARD_WAS_ENDED=yes' TERM
exec 5>"$SUNWARD_RANK.stdout" 6>"$SUNWARD_RANK.stderr"
exec 3> >(exec >&5 2>/dev/null && keep)
keepers=($!)
exec 4> >(exec >&6 2>/dev/null 3>&- && keep)
keepers+=($!)
exec 5>&- 6>&-

# In a process group of its own, so that what it leaves running can be ended.
set -m
(cd work && run) >&3 2>&4 3>&- 4>&- &
group=$!
set +m
exec 3>&- 4>&- 2>/dev/null
while kill -0 "$group"; do
    wait "$group"
done
wait "$group"
code=$?
kill -KILL -- "-$group"

# The first task to fail gives the job its exit code. One that Slurm has ended has no say.
if [[ ! $SUNWARD_WAS_ENDED ]] && ((code == 0)); then
    : >"successes/$SUNWARD_RANK"
elif [[ ! $SUNWARD_WAS_ENDED ]]; then
    (set -C && echo "$code" >failure)
fi

# A process that left the group may hold the streams open.
for _ in {1..100}; do
    kill -0 "${keepers[0]}" || kill -0 "${keepers[1]}" || break
    sleep 0.05
done
exit "$code"
