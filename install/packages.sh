#!/bin/sh
# Installs the Debian or Ubuntu packages that are missing for the named jobs, and says so.
# Usage: install/packages.sh build [deb] [test] [kerberos] [browser] [promtool] [lint] [fuzz] [bench]
set -eu

# A release without the gcc-16 package needs the compiler from elsewhere: see docs/install.md.
needs_compiler() {
    # shellcheck disable=SC2086 # CC may include arguments
    ! "$(dirname "$0")/check_compiler.sh" ${CC:-$(command -v gcc-16 || echo gcc)} 2>/dev/null
}

packages_for() {
    case $1 in
    build)
        if needs_compiler; then echo gcc-16; fi
        echo binutils libc6-dev make pkg-config ca-certificates tzdata freetds-dev libcjson-dev \
            libcurl4-openssl-dev libglib2.0-dev libmicrohttpd-dev libpcre2-dev libsqlite3-dev \
            libssl-dev libsystemd-dev libxml2-dev
        ;;
    test)
        echo git groff-base libcmocka-dev libfaketime libjemalloc2 lintian systemd python3-aiosmtpd \
            python3-cryptography python3-pymssql python3-pytest python3-pytest-xdist
        ;;
    deb) echo build-essential debhelper ;;
    kerberos) echo krb5-admin-server krb5-kdc krb5-user python3-gssapi ;;
    browser) echo chromium chromium-driver python3-selenium ;;
    promtool) echo prometheus ;;
    lint) echo clang-format-22 clang-tidy-22 flake8 shellcheck sqlfluff ;;
    bench) echo apprise prometheus-alertmanager python3-requests ;;
    fuzz) echo clang-22 libclang-rt-22-dev ;;
    *)
        echo "unknown job: $1" >&2
        exit 2
        ;;
    esac
}

wanted=
for job in "$@"; do
    wanted="$wanted $(packages_for "$job")"
done

if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian or Ubuntu; install your system's packages for:$wanted"
    exit 0
fi

set --
for package in $wanted; do
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' ||
        set -- "$@" "$package"
done
[ $# -gt 0 ] || exit 0

as_root() {
    if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo "$@"; fi
}

echo "Installing missing packages: $*"
# Debian would start these as services on every address. The tests start their own, on loopback.
for package in "$@"; do
    case $package in prometheus*)
        as_root mkdir -p /etc/systemd/system
        as_root ln -sf /dev/null "/etc/systemd/system/$package.service"
        ;;
    esac
done
as_root apt-get update -qq
if echo "$*" | grep -qw gcc-16 && ! apt-cache show gcc-16 >/dev/null 2>&1; then
    echo "etlrelay requires GCC 16, and this release has no gcc-16 package." >&2
    echo "Install it as docs/install.md describes, or select it with CC=/path/to/gcc-16." >&2
    exit 1
fi
as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$@"
