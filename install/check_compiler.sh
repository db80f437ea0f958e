#!/bin/sh
# Exits with status 1 unless the compiler is at least GCC 16, or Clang 22 (used for the fuzzers).
# Usage: install/check_compiler.sh COMPILER [ARGUMENT...]
set -eu

"$@" -E -x c - >/dev/null 2>&1 <<'END' && exit 0
#if __GNUC__ < 16 && __clang_major__ < 22
#error
#endif
END

version=$("$@" -dumpversion 2>/dev/null) && found="is version $version" || found="was not found"
echo "etlrelay requires GCC 16 or later, but the compiler '$*' $found." >&2
echo "Install GCC 16 as docs/install.md describes, or select it with: make CC=/path/to/gcc-16" >&2
exit 1
