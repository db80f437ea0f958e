#!/bin/sh
# Installs conda-forge's GCC 16 in DIRECTORY with micromamba, for a Debian or Ubuntu release that
# has no gcc-16 package. DIRECTORY/bin/gcc-16 then builds against the system's libraries.
# Usage: install/conda_gcc.sh DIRECTORY
set -eu

directory=$(realpath -m "${1:?usage: install/conda_gcc.sh DIRECTORY}")
environment=$directory/conda
multiarch=$(uname -m)-linux-gnu

micromamba create --yes --quiet --prefix "$environment" --override-channels -c conda-forge gcc=16

# conda's specs link every program against its own libraries. Only the sanitizers need those.
specs=$("$environment/bin/gcc" -print-file-name=specs)
rm "$specs"
printf '*link:\n+ %%{fsanitize=*:-rpath %s/lib}\n\n' "$environment" >"$directory/specs"

mkdir -p "$directory/bin"
cat >"$directory/bin/gcc-16" <<END
#!/bin/sh
exec "$environment/bin/gcc" -specs="$directory/specs" --sysroot=/ \\
    -B/usr/lib/$multiarch -idirafter /usr/include/$multiarch "\$@"
END
chmod +x "$directory/bin/gcc-16"
echo "To use it, add $directory/bin to PATH."
