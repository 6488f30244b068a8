#!/bin/sh
# Readies a VM for a task that has files or peers. It may be run again.
# Arguments: FILES PREFIX_LENGTH RANK
# FILES.inputs and FILES.folders list paths as FILES.argv lists arguments. FILES.peers has a line
# for each task: ADDRESS NAME CARD. It makes FILES.work a link to the working directory.
set -eu
files=$1
prefix_length=$2
rank=$3

apply_to_list() (
    list=$1
    shift
    [ -s "$list" ] || exit 0
    IFS=$(printf '\370')
    set -f
    # shellcheck disable=SC2046
    "$@" -- $(cat "$list")
)

make_room() {
    cd "${HOME:-/root}" || cd /
    ln -sfn "$PWD" "$files.work"
    apply_to_list "$files.folders" mkdir -p
    # A file that the agent still holds open for a controller that died could not be executed.
    apply_to_list "$files.inputs" rm -f
}

find_device() {
    for device in /sys/class/net/*/address; do
        read -r found <"$device" || continue
        device=${device%/address}
        device=${device##*/}
        [ "$found" != "$1" ] || return 0
    done
    echo "the image has no driver for a virtio network card" >&2
    exit 1
}

join_network() {
    while read -r address name card; do
        [ "$name" != "task$rank" ] || break
    done <"$files.peers"
    find_device "$card"
    echo "$name" >/proc/sys/kernel/hostname
    ip link set dev "$device" up
    ip address replace "$address/$prefix_length" dev "$device"
    while read -r address name card; do
        echo "$address $name" >>/etc/hosts
        # BusyBox's ip cannot add a neighbour.
        ip neighbour replace "$address" lladdr "$card" nud permanent dev "$device" 2>/dev/null ||
            arp -i "$device" -s "$address" "$card"
    done <"$files.peers"
}

[ ! -e "$files.inputs" ] || make_room
[ ! -e "$files.peers" ] || join_network
