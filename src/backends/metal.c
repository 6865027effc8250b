/* Apple's GPUs. kbench launches no kernels on them, but a program, such as one in Mojo, can be
 * built for one and measured on it. */
#include "backends/backend.h"

static const DeviceKind kind = {.name = "metal", .target_words = {"metal", "apple"}};

const Backend backend_metal = {.name = "metal", .kind = &kind};
