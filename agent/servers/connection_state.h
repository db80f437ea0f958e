#pragma once

/* For spool_get_state, with a [server] section's name: "connected", or the latest error. */
#define STATE_CONNECTION "connection"
