#include "agent/store/lock.h"

#include "agent/base/fault.h"
#include "agent/base/os.h"

#define LOCK_ENDING "-lock"

bool spool_take_lock(const char *spool_path, GError **error)
{
    g_autofree char *lock = g_strconcat(spool_path, LOCK_ENDING, NULL);
    g_autofree char *folder = g_path_get_dirname(lock);
    bool locked = false;
    g_autoptr(GError) fault = NULL;
    g_mkdir_with_parents(folder, 0700);
    if (!os_lock_file(lock, &locked, &fault))
        return fail(error, "%s; set spool in [relay] to a path you can write", fault->message);
    return locked || fail(error, "another relay is running on the spool %s", spool_path);
}

bool spool_is_locked(const char *spool_path)
{
    g_autofree char *lock = g_strconcat(spool_path, LOCK_ENDING, NULL);
    return os_file_is_locked(lock);
}
