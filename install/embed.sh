#!/bin/sh
# Prints the C table that agent/base/embedded.h declares, for the files given.
set -eu

echo '#include "agent/base/embedded.h"'
echo 'const EmbeddedFile EMBEDDED_FILES[] = {'
for file in "$@"; do
    cat <<END
{"$file", (const char *)(const unsigned char[]){
#embed <$file> suffix(,)
0}},
END
done
echo '{}};'
