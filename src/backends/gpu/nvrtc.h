/* Finds NVRTC and its headers, and makes it take CUDA as it is written for nvcc. */
#pragma once

#include "backends/gpu/rtc.h"

extern const Rtc rtc_nvidia;
extern const GpuVendor gpu_vendor_nvidia;
