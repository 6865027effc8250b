/* A child that stays, and answers a line for a line on its descriptor 3. */
#pragma once

#include "base/child.h"

typedef struct Server Server;

/* `env` and `dir` are as in a ChildRequest. */
Server *server_start(const char *const *argv, const char *const *env, const char *dir,
                     GError **error);

void server_send(Server *server, const char *line);
/* The next line. NULL if the child has gone, the time is up or `cancel` has fired: then only
 * server_end is left to call, and it tells which. */
char *server_receive(Server *server, double timeout, const Cancel *cancel);
/* What it has printed since the last call. */
char *server_take_output(Server *server);

/* Ends it and all that it started, and frees `server`. The rest of its output is in `err`. */
Child *server_end(Server *server);
