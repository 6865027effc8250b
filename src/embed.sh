#!/bin/sh
# embed.sh NAME OUT FILE: writes C that defines the string NAME as the bytes of FILE.
set -eu
mkdir -p "$(dirname "$2")"
{
    echo "const char $1[] = {"
    od -An -v -td1 "$3" | sed 's/-\{0,1\}[0-9][0-9]*/(char)&,/g'
    echo '0};'
} >"$2.tmp"
mv "$2.tmp" "$2"
