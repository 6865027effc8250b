/* One task of a Slurm run. */
#pragma once

/* `args` holds the folder that the tasks share. Returns the exit status. */
int task_serve(char **args);
