#include "agent/dtsx/files.h"

#include "agent/base/fault.h"
#include "agent/base/os.h"

#include <errno.h>
#include <glib/gstdio.h>

static bool failed_to(const char *action, GError **error)
{
    return fail(error, "cannot %s: %s", action, g_strerror(errno));
}

static bool is_readable(const char *path, GError **error)
{
    GStatBuf status;
    if (g_stat(path, &status) != 0 || g_access(path, R_OK) != 0)
        return failed_to("read it", error);
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return fail(error, "it is not an ordinary file");
    return status.st_size <= FILE_LIMIT ||
           fail(error, "it is over the limit of %d MiB; add the handlers in Visual Studio",
                FILE_LIMIT >> 20);
}

GBytes *files_read(const char *path, GError **error)
{
    char *contents;
    gsize size;
    return is_readable(path, error) && g_file_get_contents(path, &contents, &size, error)
               ? g_bytes_new_take(contents, size)
               : NULL;
}

bool files_write(const char *original, const char *target, GBytes *bytes, GError **error)
{
    g_autofree char *path = target ? g_strdup(target) : os_real_path(original);
    if (!path)
        return failed_to("read it", error);
    if (!target && os_is_read_only(path))
        return fail(error, "it is read-only; make it writable, or write a copy with -o");
    return os_write_like(original, path, bytes, target != NULL) ||
           fail(error, "cannot write %s: %s", path, g_strerror(errno));
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

GPtrArray *files_list(const char *folder)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    if (!entries)
        return NULL;
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; (name = g_dir_read_name(entries));)
        g_ptr_array_add(names, g_strdup(name));
    g_ptr_array_sort(names, compare_names);
    return names;
}

bool files_has_extension(const char *name, const char *extension)
{
    const char *dot = strrchr(name, '.');
    return dot && g_ascii_strcasecmp(dot, extension) == 0;
}
