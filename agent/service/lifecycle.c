#include "agent/service/lifecycle.h"

#include "agent/base/clock.h"
#include "agent/base/fault.h"
#include "agent/base/os.h"
#include "agent/masking/mask.h"
#include "agent/service/retiring_workers.h"
#include "bridge/tds.h"

constexpr gint64 WATCHDOG_INTERVAL_MS = SECOND_MS / 2;
constexpr gulong REPLY_POLL_US = 25'000;
constexpr gulong START_RETRY_DELAY_US = 3'000'000;

struct Lifecycle {
    const Settings *current;
    Settings *next;    /* read, and not yet started */
    GPtrArray *loaded; /* the Settings that it owns */
    RetiringWorkers *retiring;
    bool is_ready;
    bool is_reloading;
    bool has_reload_failed;
    gint64 watchdog_due_ms;
};

Lifecycle *lifecycle_new(const Settings *initial_settings)
{
    Lifecycle *lifecycle = g_new(Lifecycle, 1);
    *lifecycle =
        (Lifecycle){.current = initial_settings,
                    .loaded = g_ptr_array_new_with_free_func((GDestroyNotify)settings_free),
                    .retiring = retiring_workers_new()};
    return lifecycle;
}

void lifecycle_free(Lifecycle *lifecycle)
{
    retiring_workers_free(lifecycle->retiring, clock_steady_ms() + STOP_TIMEOUT_MS);
    g_ptr_array_unref(lifecycle->loaded);
    g_free(lifecycle);
}

/* Masks and FreeTDS's settings belong to the process. */
static bool apply_global_settings(const Settings *settings, GError **error)
{
    if (settings->servers->len && !tds_init(settings->servers, error))
        return false;
    g_auto(GStrv) patterns = g_strsplit(settings->masks, "\n", -1);
    mask_keep_patterns((const char *const *)patterns);
    return true;
}

static void keep_old_settings(Lifecycle *lifecycle, const GError *error)
{
    apply_global_settings(lifecycle->current, NULL);
    g_auto(GStrv) lines = g_strsplit(error->message, "\n", -1);
    for (char **line = lines; *line; line++)
        g_warning("%s", *line);
    g_warning("not reloaded; the old settings stay");
    lifecycle->has_reload_failed = true;
}

static Settings *load_next_settings(const Settings *current, GError **error)
{
    g_autoptr(Settings) settings = settings_load(current->file->path, SECRETS_ALL, error);
    if (settings && !g_str_equal(settings->spool_path, current->spool_path)) {
        fail(error, "spool has changed, which takes a restart");
        return NULL;
    }
    return settings && apply_global_settings(settings, error) ? g_steal_pointer(&settings) : NULL;
}

static void reload_settings(Lifecycle *lifecycle)
{
    g_autoptr(GError) error = NULL;
    os_announce(OS_RELOADING, "Reloading");
    lifecycle->is_ready = lifecycle->has_reload_failed = false;
    lifecycle->next = load_next_settings(lifecycle->current, &error);
    if (lifecycle->next)
        g_ptr_array_add(lifecycle->loaded, lifecycle->next);
    else
        keep_old_settings(lifecycle, error);
}

static void announce_ready(Lifecycle *lifecycle)
{
    if (lifecycle->is_reloading)
        g_message("reloaded %s", lifecycle->current->file->path);
    os_announce(OS_READY, lifecycle->has_reload_failed
                              ? "Running on the old settings, as the reload failed"
                              : "Running");
    lifecycle->is_reloading = false;
    lifecycle->is_ready = true;
}

static void poll_retiring_workers(Lifecycle *lifecycle, const Workers *workers)
{
    if (retiring_workers_poll(lifecycle->retiring, workers))
        return;
    for (guint i = lifecycle->loaded->len; i-- > 0;)
        if (lifecycle->loaded->pdata[i] != lifecycle->current)
            g_ptr_array_remove_index(lifecycle->loaded, i);
}

static void finish_retiring_sends(Lifecycle *lifecycle, const Workers *workers)
{
    const gint64 deadline_ms = clock_steady_ms() + STOP_TIMEOUT_MS;
    while (retiring_workers_are_sending(lifecycle->retiring) && clock_steady_ms() < deadline_ms) {
        g_usleep(REPLY_POLL_US);
        retiring_workers_poll(lifecycle->retiring, workers);
    }
}

bool lifecycle_poll(Lifecycle *lifecycle, const Workers *workers)
{
    if (!lifecycle->is_ready)
        announce_ready(lifecycle);
    if (os_stop_requested()) {
        os_announce(OS_STOPPING, "Stopping");
        finish_retiring_sends(lifecycle, workers);
        return false;
    }
    if (clock_steady_ms() >= lifecycle->watchdog_due_ms) {
        os_feed_watchdog();
        lifecycle->watchdog_due_ms = clock_steady_ms() + WATCHDOG_INTERVAL_MS;
    }
    poll_retiring_workers(lifecycle, workers);
    if (os_take_reload_request())
        reload_settings(lifecycle);
    return !lifecycle->next;
}

bool lifecycle_has_next_settings(const Lifecycle *lifecycle)
{
    return lifecycle->next != NULL;
}

void lifecycle_retire_workers(Lifecycle *lifecycle, Workers *workers)
{
    retiring_workers_add(lifecycle->retiring, workers, lifecycle->next);
}

bool lifecycle_is_reloading(const Lifecycle *lifecycle)
{
    return lifecycle->is_reloading;
}

const Settings *lifecycle_take_next_settings(Lifecycle *lifecycle, GError **error)
{
    if (lifecycle->next) {
        lifecycle->is_reloading = true;
        return lifecycle->current = g_steal_pointer(&lifecycle->next);
    }
    if (!lifecycle->is_reloading || os_stop_requested())
        return NULL;
    /* Only the spool can have failed, and a full disk may be cleared. */
    g_warning("%s; trying again", (*error)->message);
    g_clear_error(error);
    os_feed_watchdog();
    g_usleep(START_RETRY_DELAY_US);
    return lifecycle->current;
}
