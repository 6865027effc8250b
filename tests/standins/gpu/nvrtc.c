/* The stand-in for libnvrtc.so. */
#include <nvrtc.h>

#define RTC(name) nvrtc##name
#define CODE nvrtcGetCUBIN
#define CODE_SIZE nvrtcGetCUBINSize
#define STRINGS const char *const *
#define REAL "STANDIN_NVRTC"
#include "compiler.h"
