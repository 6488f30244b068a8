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

grep -qsw userspace /sys/devices/system/cpu/cpu0/cpufreq/scaling_available_governors
report started "$SLURM_JOB_ID" $(($? == 0))
trap 'report stopped; exit 143' TERM
mkdir work successes
srun --ntasks="$SLURM_NTASKS" --cpus-per-task="$SLURM_CPUS_PER_TASK" --kill-on-bad-exit=1 \
    --wait=0 --input=none /bin/bash task.sh &
wait $!
trap - TERM

# srun can end with 0 when a node has failed, so only the tasks' own word counts.
shopt -s nullglob
successes=(successes/*)
if [[ -s failure ]] && read -r code <failure; then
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
