/* Adds the logging handlers to a package's bytes, and takes them out again. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    const char *connection;   /* NULL gets a refusal that names the choices */
    const GPtrArray *project; /* from connections_of_project */
    bool warnings;            /* OnWarning too */
} Instrumenting;

/* Both give equal bytes if there is nothing to do, and NULL for a package that they refuse.
 * `notes` gets a line for each thing about the result that its owner should know. */
GBytes *package_instrument(GBytes *bytes, const Instrumenting *wanted, GPtrArray *notes,
                           GError **error);
GBytes *package_restore(GBytes *bytes, GError **error);
