#!/bin/sh
# The fourth execution waits while there is a file named hold.
echo "$1" >>executions
while test -e hold && test "$(wc -l <executions)" -ge 4; do : >held; done
echo "Time: $1 ms"
