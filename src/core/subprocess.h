/* Both programs start themselves again for work that needs a process of its own: a detached engine,
 * a Slurm task, a worker, a kernel's compiler, a device probe and the reaper. */
#pragma once

/* Call this first in main. If the arguments ask for such work, it does the work and exits. */
void subprocess_serve(char **argv);
