#!/bin/bash
# The batch script of every attempt. It starts in the attempt's folder, runs the tasks once however
# often it is submitted, and appends to the file "status":
#   started TIME SLURM_JOB_ID CAN_SET_FREQUENCY
#   exited TIME CODE      the tasks' own verdict
#   stopped TIME          Slurm ended them, or could not start them
# A user's text is in the files "arguments", "environment" and "script", and never in this one.
umask 077
unset TZ LC_ALL SLURM_TIME_FORMAT
[[ ${PWD##*/} == "$SLURM_JOB_NAME" && -f status ]] && mkdir claim || exit

report() {
    printf '%s %(%s)T %s\n' "$1" -1 "${*:2}" >>status
}

await_slurmctld() {
    while squeue --me --name="$SLURM_JOB_NAME" &>/dev/null; (($? == 1)); do
        sleep 1
    done
}

# srun needs slurmctld only to start the tasks. Each task signs a roll before its command begins, so
# removing an empty roll proves that none has, and keeps a late one from it.
run_tasks() {
    local try tries=10 options=()
    for ((try = 1; try <= tries; try++)); do
        mkdir "roll-$try"
        srun --ntasks="$SLURM_NTASKS" --cpus-per-task="$SLURM_CPUS_PER_TASK" --kill-on-bad-exit=1 \
            --wait=0 --input=none "${options[@]}" /bin/bash task.sh "roll-$try" "$start_facts" &
        wait $!
        rmdir "roll-$try" 2>/dev/null || return 0
        await_slurmctld
        # A step that never began may still hold the CPUs. One that is asked for before the nodes
        # have registered again would sleep for minutes, which only the last try may.
        options=(--overlap)
        ((try + 1 < tries)) && options+=(--immediate=2)
    done
    return 1
}

# Slurm signals one process after another, so a command may end before its task.sh hears why.
is_being_ended() {
    [[ $(timeout 5 squeue --noheader --jobs="$SLURM_JOB_ID" --format=%T 2>/dev/null) =~ \
        COMPLETING|CANCELLED|NODE_FAIL|PREEMPTED|TIMEOUT ]]
}

grep -qsw userspace /sys/devices/system/cpu/cpu0/cpufreq/scaling_available_governors
start_facts="$SLURM_JOB_ID $(($? == 0))"
trap 'report stopped; exit 143' TERM
mkdir work successes
# The first rank reports the start, unless the failure of another ends it too soon.
run_tasks && [[ ! -s status ]] && report started "$start_facts"
trap - TERM

# srun can end with 0 when a node has failed, so only the tasks' own word counts.
shopt -s nullglob
successes=(successes/*)
if is_being_ended; then
    report stopped
elif [[ -s failure ]] && read -r code <failure; then
    report exited "$code"
elif ((${#successes[@]} == SLURM_NTASKS)); then
    code=0
    report exited 0
else
    report stopped
fi
chmod -R u+rwX work
rm -rf work
[[ $code == 0 ]]
