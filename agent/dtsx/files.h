/* Whole files, read within a limit and written all or nothing. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum { FILE_LIMIT = 128 << 20 };

/* The errors of these two leave it to the caller to name the package. The bytes are followed by a
 * NUL. */
GBytes *files_read(const char *path, GError **error);

/* Takes the permissions of `original`. A NULL `target` replaces it; no other file is replaced. */
bool files_write(const char *original, const char *target, GBytes *bytes, GError **error);

/* The sorted names in a folder; NULL if it cannot be read. */
GPtrArray *files_list(const char *folder);

/* Whatever the letter case. `extension` has its dot. */
bool files_has_extension(const char *name, const char *extension);
