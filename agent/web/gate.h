/* Slows the guessing of the password. After a wrong one, the next request with any password waits
 * for a pause to end. None is refused for that, as a guesser could then lock the right user out,
 * and all share one queue, as behind a proxy all have one address. */
#pragma once

#include "agent/web/exchange.h"

typedef struct Gate Gate;

Gate *gate_new(void);

/* False if the connection was suspended to wait. The server calls its handler again afterwards. */
bool gate_pass(Gate *gate, struct MHD_Connection *connection, bool is_wrong);

/* Lets all through from now on. A server cannot stop while a connection is suspended. */
void gate_open_for_good(Gate *gate);

void gate_free(Gate *gate);
