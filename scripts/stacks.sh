# shellcheck shell=bash disable=SC2154  # checkout and cache come from lib.sh
# Newer ROCm releases, each in a Debian root of its own in the cache.

# debian_mirror [LABEL]
debian_mirror() {
    # shellcheck disable=SC2016  # apt expands it
    apt-get indextargets --format '$(REPO_URI)' "Label: ${1:-Debian}" | sed -n 1p
}

# make_root STACK DIRECTORY
make_root() {
    local mirror options=(--variant=apt --aptopt='APT::Sandbox::User "root"'
        --aptopt='APT::Install-Recommends "false"')
    local packages=hipcc,libamdhip64-dev,rocminfo,g++
    [[ -n $(debian_mirror) ]] || locked "$cache/apt-host" apt_update
    mirror=$(debian_mirror)
    [[ -n $mirror ]] || die "apt's sources name no Debian mirror"
    case $1 in
    fresh) # Debian 12 as it is first installed, for the suite `setup`.
        local security
        security=$(debian_mirror Debian-Security)
        [[ -n $security ]] || die "apt's sources name no mirror of Debian's security updates"
        as_root mmdebstrap --variant=apt --dpkgopt=force-unsafe-io bookworm "$2" \
            "deb $mirror bookworm main" "deb $security bookworm-security main"
        ;;
    debian13)
        as_root mmdebstrap "${options[@]}" --skip=cleanup/apt/lists --include="$packages" \
            trixie "$2" "deb $mirror trixie main" "deb $mirror trixie-backports main"
        ;;
    rocm7)
        # Mirrors of these suites may lag past Valid-Until. Signatures are still checked.
        as_root mmdebstrap "${options[@]}" --skip=cleanup/apt/lists \
            --aptopt='Acquire::Check-Valid-Until "false"' \
            --chrooted-customize-hook="apt-get install -y -t experimental ${packages//,/ }" \
            unstable "$2" "deb $mirror unstable main" "deb $mirror experimental main"
        ;;
    esac
}

# need_root STACK: makes the root on first use. Only a complete root gets its final name.
need_root() {
    local root=$cache/roots/$1
    [[ -d $root ]] && command -v bwrap >/dev/null && return
    need roots
    mkdir -p "$cache/roots"
    (
        flock 9
        if [[ ! -d $root ]]; then
            echo "dev: making the $1 stack in $root" >&2
            as_root rm -rf --one-file-system "$root.partial"
            make_root "$1" "$root.partial" >&2
            as_root mkdir -p "$root.partial"{"$checkout","$cache"}
            mv "$root.partial" "$root"
        fi
    ) 9>"$root.lock"
}

# enter_root STACK COMMAND...: the network and the process ids stay the host's.
enter_root() {
    local root=$cache/roots/$1 path privilege=()
    local mounts=(--bind "$root" / --dev-bind /dev /dev --bind /proc /proc --ro-bind /sys /sys)
    shift
    for path in /tmp "$checkout" "$cache" "$PWD" "${XDG_RUNTIME_DIR:-/tmp}"; do
        [[ -d $path && $path != / ]] || continue
        [[ -d $root$path ]] || as_root mkdir -p "$root$path"
        mounts+=(--bind "$path" "$path")
    done
    for path in /etc/resolv.conf /etc/hosts; do
        [[ -e $root$path ]] || as_root touch "$root$path"
        mounts+=(--ro-bind-try "$path" "$path")
    done
    # The root belongs to root, so only package tools need privilege.
    if ((EUID != 0)) && [[ $1 =~ ^(apt|apt-get|dpkg)$ ]]; then
        privilege=(sudo)
    fi
    exec "${privilege[@]}" bwrap "${mounts[@]}" --die-with-parent --chdir "$PWD" \
        --setenv PATH "$checkout/build/bin:/usr/sbin:/usr/bin" -- "$@"
}
