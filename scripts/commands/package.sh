#!/usr/bin/env bash
# package                     make a .deb, a .tar.gz and a wheel in build/packages
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/../lib.sh"

need build package python
packages=$checkout/build/packages
tools=$cache/packaging
build -UHELP2MAN
locked "$tools" make_venv "$tools" auditwheel==6.4.2

make_packages() {
    rm -rf "$packages"
    with_build_locked cpack --config "$checkout/build/CPackConfig.cmake" -B "$packages" >&2
    "$tools/bin/pip" wheel -q --no-deps --config-settings build-dir=build-wheel \
        -w "$packages/plain" "$checkout" >&2
    # This fails if any binary needs a newer glibc.
    "$tools/bin/auditwheel" repair --plat manylinux_2_34_x86_64 --only-plat -w "$packages" \
        "$packages"/plain/*.whl >&2
    rm -r "$packages/plain" "$packages/_CPack_Packages"
    ls "$packages"/*
}

locked "$packages" make_packages
