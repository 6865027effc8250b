gemm:
  GPU_DEVICE_TIME: {baseline_ms: 1.5, threshold: 0.1}
  PEAK_GPU_MEMORY: {baseline_gb: 1, threshold: "0.3"}
