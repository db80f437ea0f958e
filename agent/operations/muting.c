#include "agent/operations/muting.h"

#include "agent/base/clock.h"
#include "agent/base/fault.h"
#include "agent/base/text.h"
#include "agent/config/value.h"
#include "agent/executions/execution_view_store.h"
#include "agent/operations/load_list.h"
#include "agent/schedule/schedule.h"
#include "bridge/server.h"

constexpr int SUGGESTION_COUNT = 3;
constexpr gint64 MAX_DURATION_MS = 366 * DAY_MS;

bool mute_parse_end(const char *span, const char *until, const char *prefix, gint64 *end_ms,
                    GError **error)
{
    const gint64 now_ms = clock_wall_ms();
    if (!span == !until)
        return fail(error, "say for how long, in one way: %sfor 2h, or %suntil 08:00", prefix,
                    prefix);
    if (span) {
        g_autofree char *name = g_strconcat(prefix, "for", NULL);
        const Setting setting = {name, SETTING_DURATION, .least = SECOND_MS,
                                 .most = MAX_DURATION_MS};
        g_autofree char *ms = value_check(&setting, span, NULL, error);
        *end_ms = ms ? now_ms + g_ascii_strtoll(ms, NULL, 10) : 0;
        return ms != NULL;
    }
    g_autoptr(Schedule) schedule = schedule_parse(until, NULL, NULL);
    if (schedule)
        *end_ms = schedule_next(schedule, now_ms);
    return ((schedule || clock_parse(until, end_ms)) && *end_ms > now_ms &&
            *end_ms - now_ms <= MAX_DURATION_MS) ||
           fail(error,
                "%suntil must be within the coming year: 08:00, mon 08:00, or a date and time "
                "with its offset, such as 2027-01-02T08:00:00Z",
                prefix);
}

/* A server is known from the settings before it has run anything, and its outages can be muted. */
static bool matches_server(const OperationSettings *settings, const Scope *scope)
{
    for (guint i = 0; i < settings->servers->len; i++)
        if (scope_concerns(scope,
                           &(Target){.server = ((Server *)settings->servers->pdata[i])->name}))
            return true;
    return scope_concerns(scope, &(Target){.server = settings->relay_name});
}

/* Takes it out of `loads`, whose names in lower case are `names`. */
static Load *take_nearest(GPtrArray *loads, GPtrArray *names, const char *word)
{
    guint index = 0;
    while (index < loads->len && !strstr(names->pdata[index], word))
        index++;
    if (index == loads->len)
        g_ptr_array_find(names, text_nearest(word, (const char *const *)names->pdata), &index);
    g_ptr_array_remove_index(names, index);
    return g_ptr_array_steal_index(loads, index);
}

/* Also the loads of events that `emit` has stored while no service has run. */
static GPtrArray *list_known_loads(Spool *spool, const Scope *scope)
{
    GPtrArray *loads = load_list_find(spool, scope);
    g_autoptr(GHashTable) name_hashes = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < loads->len; i++)
        g_hash_table_add(name_hashes, GSIZE_TO_POINTER(((Load *)loads->pdata[i])->name_hash));
    g_autoptr(GArray) ids = execution_view_list_uncorrelated(spool);
    for (guint i = 0; i < ids->len; i++) {
        g_autoptr(ExecutionView) view = execution_view_get(spool, g_array_index(ids, gint64, i));
        if (!view || !g_hash_table_add(name_hashes, GSIZE_TO_POINTER(view->load->name_hash)))
            continue;
        const Target target = load_get_target(view->load);
        if (!scope || scope_concerns(scope, &target))
            g_ptr_array_add(loads, load_new(target.server, target.package, NULL, target.is_job));
    }
    return loads;
}

static void append_nearest(GString *text, Spool *spool, const char *pattern)
{
    g_autoptr(GPtrArray) loads = list_known_loads(spool, NULL);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < loads->len; i++)
        g_ptr_array_add(names, text_fold(((Load *)loads->pdata[i])->name));
    g_ptr_array_add(names, NULL);
    g_autofree char *bare = scope_package_name(pattern), *folded = text_fold(bare);
    g_autoptr(GString) word = g_string_new(folded);
    g_string_replace(word, "*", "", 0);
    for (int n = 0; n < SUGGESTION_COUNT && loads->len; n++) {
        g_autoptr(Load) load = take_nearest(loads, names, word->str);
        g_string_append_printf(text, "%s%s on %s", n ? ", " : "; the nearest: ", load->name,
                               load->server);
    }
}

char *mute_get_warning(const OperationSettings *settings, Spool *spool, const char *pattern,
                       const char *server)
{
    g_autoptr(Scope) scope = scope_of_pattern(pattern, server);
    g_autoptr(GPtrArray) matching = list_known_loads(spool, scope);
    if (matching->len || matches_server(settings, scope))
        return NULL;
    GString *text = g_string_new(NULL);
    g_string_printf(
        text, "'%s'%s%s is muted ahead of time, as it matches no known package, job or server",
        pattern, server ? " on " : "", server ? server : "");
    append_nearest(text, spool, pattern);
    return g_string_free(text, FALSE);
}
