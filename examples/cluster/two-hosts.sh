#!/usr/bin/env bash
# usage: two-hosts.sh MPIRUN_ARGUMENT...
#
# Runs mpirun on a cluster of two hosts with two slots each. They are namespaces of this machine,
# joined by a virtual cable and cut off from every other network, and they go when mpirun ends.
set -euo pipefail
self=$(readlink -f "$0")

# prepare_host NAME ADDRESS
prepare_host() {
    hostname "$1"
    mount -t tmpfs tmpfs /dev/shm
    printf '127.0.0.1 localhost\n10.0.0.1 host-a\n10.0.0.2 host-b\n' >/dev/shm/hosts
    mount --bind /dev/shm/hosts /etc/hosts
    ip link set lo up
    ip address add "$2/24" dev "$1"
    ip link set "$1" up
}

case ${TWO_HOSTS_STAGE:-outside} in
outside)
    TWO_HOSTS_STAGE=host-a exec unshare --map-root-user --net --uts --mount \
        --pid --mount-proc --kill-child "$self" "$@"
    ;;
host-a)
    # This process only holds the second host's namespaces open.
    exec 3< <(exec unshare --net --uts --mount sh -c 'echo $$; exec sleep infinity')
    read -r TWO_HOSTS_B <&3
    export TWO_HOSTS_B TWO_HOSTS_STAGE=remote-shell
    export XDG_RUNTIME_DIR=/dev/shm TMPDIR=/dev/shm
    export NCCL_SOCKET_IFNAME=host- NCCL_IB_DISABLE=1
    export -f prepare_host
    ip link add host-a type veth peer name host-b netns "$TWO_HOSTS_B"
    prepare_host host-a 10.0.0.1
    "$self" host-b "bash -ec 'prepare_host host-b 10.0.0.2'"
    mpirun --allow-run-as-root --host host-a:2,host-b:2 --bind-to none \
        --mca plm_rsh_agent "$self" --mca pml ob1 --mca btl self,sm,tcp "$@"
    ;;
remote-shell)
    # mpirun calls this in place of ssh, with a host and a command.
    exec nsenter --target "$TWO_HOSTS_B" --net --uts --mount --wd="$PWD" bash -c "${*:2}"
    ;;
esac
