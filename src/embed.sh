#!/bin/sh
# embed.sh NAME OUT FILE: writes C that defines the string NAME as the bytes of FILE.
# With several files, NAME is a list of each file's name and then its bytes, which ends with NULL.
set -eu
name=$1 out=$2
shift 2

bytes() {
    od -An -v -td1 "$1" | sed 's/-\{0,1\}[0-9][0-9]*/(char)&,/g'
}

mkdir -p "$(dirname "$out")"
if [ $# = 1 ]; then
    echo "const char ${name}[] = {$(bytes "$1") 0};"
else
    echo "const char *const ${name}[] = {"
    for file; do
        echo "\"${file##*/}\", (const char[]){$(bytes "$file") 0},"
    done
    echo '0};'
fi >"$out.tmp"
mv "$out.tmp" "$out"
