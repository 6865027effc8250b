name: xla
run: [bash, logged.sh, "${OUTPUT_DIR}/runner_stdout.txt", "${RUNNER_BINARY}", "--device_type=${DEVICE_TYPE_FLAG}"]
measure:
  from: lines
  dialect: xla
  profile: "${JOB_PROFILE}"
  stats: [bash, logged.sh, "${JOB_STATS_LOG}", "${STATS_BINARY}", "--input=${OUTPUT_DIR}/xspace.pb", "--device_type=${JOB_MODE}"]
