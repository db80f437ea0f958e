#include "agent/notifications/digest.h"

#include "agent/base/text.h"
#include "agent/notifications/notification_text.h"

#include <string.h>

constexpr gsize NAME_LIMIT = 260;
constexpr gsize CAUSE_LIMIT = 250;
constexpr gsize SUMMARY_LIMIT = 400;
constexpr gsize MIN_NAME_LENGTH = 3;
constexpr guint MAX_GROUPS = 3;

/* One full disk fails each load with the name of another table. */
char *digest_get_cause_pattern(const Notification *notification)
{
    static GRegex *variable_parts;
    if (g_once_init_enter(&variable_parts))
        g_once_init_leave(&variable_parts,
                          g_regex_new("'[^']*'|\"[^\"]*\"|\\[[^]]*]|\\S*[\\d\\\\/_]\\S*",
                                      G_REGEX_OPTIMIZE, 0, NULL));
    if (!notification->cause)
        return NULL;
    const char *names[] = {notification->package, notification->child_package, notification->job,
                           notification->task};
    g_autoptr(GString) cause = g_string_new(notification->cause);
    for (gsize i = 0; i < G_N_ELEMENTS(names); i++)
        if (names[i] && strlen(names[i]) >= MIN_NAME_LENGTH)
            g_string_replace(cause, names[i], "_", 0);
    return g_regex_replace_literal(variable_parts, cause->str, -1, 0, "", 0, NULL);
}

bool digest_lists_title(const Notification *notification)
{
    return notification->title && notification->follow_up == FOLLOW_UP_NONE &&
           (notification->package || notification->severity == SEVERITY_WARNING);
}

static void append_truncated(GString *text, const char *prefix, const char *part)
{
    if (!part)
        return;
    g_autofree char *truncated = text_cut(part, NAME_LIMIT);
    g_string_append_printf(text, "%s%s", prefix, truncated);
}

static char *format_name(const Notification *notification, bool with_server)
{
    GString *name = g_string_new(NULL);
    if (!notification->package || digest_lists_title(notification)) {
        append_truncated(name, "", notification->title);
        return g_string_free(name, FALSE);
    }
    append_truncated(name, "", notification->package);
    append_truncated(name, " in ", notification->project);
    append_truncated(name, " for ", notification->environment);
    append_truncated(name, " on ", with_server ? notification->server : NULL);
    if (notification->findings && notification->summary) {
        append_truncated(name, " (", notification->summary);
        g_string_append_c(name, ')');
    }
    return g_string_free(name, FALSE);
}

gsize digest_size_add(DigestSize *size, const Notification *notification)
{
    g_autofree char *name = format_name(notification, false);
    g_autofree char *name_with_server = format_name(notification, true);
    if (!size->names_length)
        size->first_server = notification->server;
    size->servers_differ |= g_strcmp0(size->first_server, notification->server) != 0;
    size->names_length += text_length(name) + strlen(", ");
    size->servers_length += text_length(name_with_server) - text_length(name);
    return size->names_length + (size->servers_differ ? size->servers_length : 0);
}

static void free_name(gpointer name)
{
    g_free(((DigestName *)name)->text);
    g_free(name);
}

static void free_group(gpointer data)
{
    DigestGroup *group = data;
    g_free(group->key);
    g_free(group->verb);
    g_free(group->cause);
    g_hash_table_unref(group->names_by_text);
    g_ptr_array_unref(group->names);
    g_free(group);
}

void digest_free(Digest *digest)
{
    g_ptr_array_unref(digest->groups);
    g_free(digest);
}

static DigestGroup *add_group(GPtrArray *groups, const char *key, const char *verb,
                              const char *cause)
{
    DigestGroup *group = g_new(DigestGroup, 1);
    *group = (DigestGroup){.key = g_strdup(key),
                           .verb = g_strdup(verb),
                           .cause = g_strdup(cause),
                           .names = g_ptr_array_new_with_free_func(free_name),
                           .names_by_text = g_hash_table_new(g_str_hash, g_str_equal)};
    g_ptr_array_add(groups, group);
    return group;
}

/* Causes that differ only in names and numbers share a group, which shows the first. */
static DigestGroup *find_or_add_group(GPtrArray *groups, const Notification *notification)
{
    const char *verb = digest_lists_title(notification) ? "" : notification_get_verb(notification);
    g_autofree char *pattern =
        digest_lists_title(notification) ? NULL : digest_get_cause_pattern(notification);
    g_autofree char *key = text_digest(verb, pattern, NULL);
    g_autofree char *cause = pattern ? text_cut(notification->cause, CAUSE_LIMIT) : NULL;
    for (guint i = 0; i < MIN(groups->len, MAX_GROUPS); i++) {
        DigestGroup *group = groups->pdata[i];
        if (!g_str_equal(group->key, key))
            continue;
        group->cause_varies |= g_strcmp0(group->cause, cause) != 0;
        return group;
    }
    if (groups->len < MAX_GROUPS)
        return add_group(groups, key, verb, cause);
    return groups->len > MAX_GROUPS ? groups->pdata[MAX_GROUPS]
                                    : add_group(groups, NULL, NULL, NULL);
}

static void count_name(DigestGroup *group, const char *text)
{
    DigestName *name = g_hash_table_lookup(group->names_by_text, text);
    if (!name) {
        name = g_new(DigestName, 1);
        *name = (DigestName){.text = g_strdup(text)};
        g_ptr_array_add(group->names, name);
        g_hash_table_insert(group->names_by_text, name->text, name);
    }
    name->count++;
}

static void clear_if_different(char **shared, const char *text)
{
    if (g_strcmp0(*shared, text) != 0)
        g_clear_pointer(shared, g_free);
}

/* With the fields in which all of the notifications agree. */
static Notification *merge_shared_fields(const GPtrArray *notifications)
{
    const Notification *first = notifications->pdata[0];
    Notification *merged = notification_new(first->kind, "", first->server, first->at_ms);
    g_autofree char *summary = g_strdup(first->summary);
    g_autofree char *explanation = g_strdup(first->explanation);
    merged->status = g_strdup(first->status);
    merged->severity = first->severity;
    merged->follow_up = first->follow_up;
    merged->is_new_usual = first->is_new_usual;
    for (guint i = 1; i < notifications->len; i++) {
        const Notification *notification = notifications->pdata[i];
        clear_if_different(&merged->server, notification->server);
        clear_if_different(&merged->status, notification->status);
        clear_if_different(&summary, notification->summary);
        clear_if_different(&explanation, notification->explanation);
        if (notification->severity != merged->severity)
            merged->severity = SEVERITY_CRITICAL;
        if (notification->follow_up != merged->follow_up)
            merged->follow_up = FOLLOW_UP_NONE;
    }
    if (summary || explanation)
        merged->summary = text_cut(summary ? summary : explanation, SUMMARY_LIMIT);
    return merged;
}

Notification *digest_build(const GPtrArray *notifications)
{
    Notification *merged = merge_shared_fields(notifications);
    merged->digest = g_new(Digest, 1);
    *merged->digest = (Digest){.notification_count = notifications->len,
                               .groups = g_ptr_array_new_with_free_func(free_group)};
    if (digest_lists_title(notifications->pdata[0]))
        merged->title = g_strdup_printf("%u updates", notifications->len);
    g_autoptr(GString) ids = g_string_new(NULL);
    for (guint i = 0; i < notifications->len; i++) {
        const Notification *notification = notifications->pdata[i];
        g_autofree char *name = format_name(notification, !merged->server);
        count_name(find_or_add_group(merged->digest->groups, notification), name);
        g_string_append(ids, notification->id);
    }
    text_replace(&merged->id, text_digest(ids->str, NULL));
    return merged;
}
