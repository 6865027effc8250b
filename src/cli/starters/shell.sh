#!/bin/bash
# Copies $2 bytes in blocks of $1.
set -eu
dd if=/dev/zero of=/dev/null bs="$1" count=$(($2 / $1)) status=none
