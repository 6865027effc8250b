#!/bin/bash
# logged.sh LOG COMMAND...: runs COMMAND where the job began, and keeps all that it prints in LOG.
set -o pipefail
cd "$JOB_DIR" || exit
log=$1
shift
"$@" 2>&1 | tee -- "$log"
