#include "agent/notifications/notification_text.h"

#include "agent/base/clock.h"
#include "agent/base/text.h"
#include "agent/notifications/digest.h"

#include <string.h>

constexpr gsize NAME_LIMIT = 200;
constexpr gsize LINE_LIMIT = 1200;
constexpr int MAX_REASONS = 10;
constexpr int MAX_STEPS = 5;

/* The further causes share this many characters, so that Telegram still shows what follows them. */
constexpr gsize FURTHER_CAUSES_LIMIT = 2000;

static void clear_line(gpointer line)
{
    g_free(((NotificationLine *)line)->text);
}

static void add_line(GArray *lines, LineStyle style, const char *label, const char *text)
{
    if (!text || !*text)
        return;
    g_autofree char *clean = text_one_line(text);
    const NotificationLine line = {
        .style = style, .label = label, .text = text_cut(clean, LINE_LIMIT)};
    g_array_append_val(lines, line);
}

static void append_name(GString *text, const char *separator, const char *name)
{
    if (!name)
        return;
    g_autofree char *shown = text_cut(name, NAME_LIMIT);
    g_string_append_printf(text, "%s%s", text->len ? separator : "", shown);
}

static void append_span(GString *text, const char *separator, gint64 span_ms)
{
    g_autofree char *span = span_ms == NO_NUMBER ? NULL : clock_format_span(span_ms);
    append_name(text, separator, span);
}

static void append_count(GString *text, gint64 count, const char *suffix)
{
    if (count == NO_NUMBER)
        return;
    g_autofree char *number = text_of_count(count);
    g_string_append_printf(text, "%s%s%s", text->len ? ", " : "", number, suffix);
}

static char *format_local_time(gint64 wall_ms)
{
    return wall_ms == NO_NUMBER ? NULL : clock_format_local(wall_ms);
}

const char *notification_get_verb(const Notification *notification)
{
    static const char *const VERBS[] = {"started", "succeeded", "failed", "recovered",  "late",
                                        "hung",    "unusual",   "report", "not working"};
    if (notification->is_new_usual)
        return "changed for good";
    if (notification_is_tolerated_failure(notification))
        return notification->skipped_steps && !notification->cause ? "skipped steps"
                                                                   : "had a failed step";
    return notification->kind == KIND_FAILED && notification->status ? notification->status
                                                                     : VERBS[notification->kind];
}

static void append_subject_and_verb(GString *title, const Notification *notification)
{
    const Digest *digest = notification->digest;
    const bool is_state = notification->kind >= KIND_LATE;
    g_autoptr(GString) subject = g_string_new(NULL);
    if (digest) {
        append_count(subject, digest->notification_count,
                     notification->kind == KIND_RELAY ? " parts" : " loads");
    } else {
        append_name(subject, "", notification_get_target(notification).is_job ? "Job" : NULL);
        append_name(subject, " ", notification->package);
    }
    append_name(subject, " ", !is_state ? NULL : digest ? "are" : "is");
    g_string_append_printf(title, "%s %s", subject->str, notification_get_verb(notification));
}

static void append_default_title(GString *title, const Notification *notification)
{
    const bool is_follow_up = notification->follow_up != FOLLOW_UP_NONE;
    if (is_follow_up && notification->digest)
        g_string_append_printf(title, "%u open incidents",
                               notification->digest->notification_count);
    else if (notification->package || notification->digest)
        append_subject_and_verb(title, notification);
    else
        g_string_append(title, "etlrelay");
    append_name(title, " on ", notification->server);
    const bool is_tolerated = notification_is_tolerated_failure(notification);
    if (is_tolerated && !(is_follow_up && notification->digest))
        g_string_append(title, ", but succeeded");
    if (KIND_BIT(notification->kind) & KINDS_OUTCOME)
        append_span(title,
                    is_tolerated || notification->kind == KIND_SUCCEEDED ? " in " : " after ",
                    notification->duration_ms);
}

char *notification_format_title(const Notification *notification)
{
    static const char *const PREFIXES[] = {[FOLLOW_UP_NONE] = "",
                                           [FOLLOW_UP_REMINDER] = "Reminder: ",
                                           [FOLLOW_UP_STILL_BROKEN] =
                                               "Still broken after the mute: "};
    g_autoptr(GString) title = g_string_new(PREFIXES[notification->follow_up]);
    if (notification->title)
        g_string_append(title, notification->title);
    else
        append_default_title(title, notification);
    g_autofree char *line = text_one_line(title->str);
    return text_cut(line, LINE_LIMIT);
}

/* No name is cut: they go on as many lines as they need. */
static void add_digest_names(GArray *lines, const GPtrArray *names)
{
    g_autoptr(GString) line = g_string_new(NULL);
    for (guint i = 0; i < names->len; i++) {
        const DigestName *name = names->pdata[i];
        g_autofree char *item = name->count > 1 ? g_strdup_printf("%s ×%u", name->text, name->count)
                                                : g_strdup(name->text);
        if (text_length(line->str) + text_length(item) + strlen(", ") > LINE_LIMIT) {
            add_line(lines, LINE_PLAIN, NULL, line->str);
            g_string_truncate(line, 0);
        }
        g_string_append_printf(line, "%s%s", line->len ? ", " : "", item);
    }
    add_line(lines, LINE_PLAIN, NULL, line->str);
}

static void add_digest_groups(GArray *lines, const GPtrArray *groups)
{
    for (guint i = 0; i < groups->len; i++) {
        const DigestGroup *group = groups->pdata[i];
        if (group->cause)
            add_line(lines, LINE_QUOTE, group->cause_varies ? "Cause, in the first" : "Cause",
                     group->cause);
        else if (!group->verb)
            add_line(lines, LINE_PLAIN, "Other causes", "see etlrelay show NAME");
        else if (groups->len > 1)
            add_line(lines, LINE_PLAIN, "Status", group->verb);
        add_digest_names(lines, group->names);
    }
}

static void add_location(GArray *lines, const Notification *notification)
{
    if (g_strcmp0(notification->job, notification->package) != 0)
        add_line(lines, LINE_PLAIN, "Job", notification->job);
    add_line(lines, LINE_PLAIN, "Project", notification->project);
    add_line(lines, LINE_PLAIN, "Environment", notification->environment);
    add_line(lines, LINE_PLAIN, "Master package", notification->master_package);
    add_line(lines, LINE_PLAIN, "In package", notification->child_package);
    add_line(lines, LINE_PLAIN, "Task", notification->task);
}

static void add_further_causes(GArray *lines, const Notification *notification)
{
    const int count = cJSON_GetArraySize(notification->causes) - 1;
    if (count < 1)
        return;
    for (const cJSON *cause = notification->causes->child->next; cause; cause = cause->next) {
        const char *package = json_text(cause, "package"), *text = json_text(cause, "cause");
        g_autoptr(GString) line = g_string_new(NULL);
        append_name(line, "", g_strcmp0(package, notification->package) == 0 ? NULL : package);
        append_name(line, ", ", json_text(cause, "task"));
        g_autofree char *truncated = text_cut(text ? text : "", FURTHER_CAUSES_LIMIT / count);
        g_string_append_printf(line, "%s%s", line->len ? ": " : "", truncated);
        add_line(lines, LINE_QUOTE, "Also failed", line->str);
    }
}

static void add_skipped_steps(GArray *lines, const char *skipped_steps)
{
    g_autoptr(GString) text = g_string_new(skipped_steps);
    g_string_truncate(text, strlen(g_strchomp(text->str)));
    g_string_replace(text, "\n", ", ", 0);
    add_line(lines, LINE_PLAIN, "Steps not run", text->str);
}

static void add_incident(GArray *lines, const Notification *notification)
{
    const bool is_closed = notification->kind == KIND_RECOVERED;
    const bool is_follow_up = notification->follow_up != FOLLOW_UP_NONE;
    if (notification->is_flapping && !is_closed)
        add_line(lines, LINE_PLAIN, "Flapping",
                 "It alternates between failure and success. The incident stays open until it is "
                 "stable.");
    if (notification->times < 2 && !is_closed && !is_follow_up)
        return;
    g_autofree char *since = format_local_time(notification->since_ms);
    g_autoptr(GString) text = g_string_new(since);
    append_count(text, notification->times > 1 ? notification->times : NO_NUMBER, " times");
    add_line(lines, LINE_PLAIN, is_closed ? "The incident began" : "Open since", text->str);
    /* A warning has no reminders. */
    if (!is_closed && is_follow_up && notification->severity != SEVERITY_WARNING) {
        g_autofree char *command = g_strconcat(
            "etlrelay ack ", notification->incident ? notification->incident : "NAME", NULL);
        add_line(lines, LINE_QUOTE, "To stop reminders", command);
    }
}

static void add_recurrence(GArray *lines, gint64 times)
{
    static const char *const ENDINGS[] = {"th", "st", "nd", "rd"};
    if (times < 2)
        return;
    const bool regular = times % 10 > 3 || times / 10 % 10 == 1;
    g_autofree char *text = g_strdup_printf("%" G_GINT64_FORMAT "%s time this week", times,
                                            ENDINGS[regular ? 0 : times % 10]);
    add_line(lines, LINE_PLAIN, "Seen before", text);
}

static void add_reasons(GArray *lines, const cJSON *reasons)
{
    int shown = 0;
    gint64 other_rows = 0;
    for (const cJSON *reason = reasons ? reasons->child : NULL; reason; reason = reason->next) {
        if (shown++ >= MAX_REASONS) {
            other_rows += (gint64)reason->valuedouble;
            continue;
        }
        g_autoptr(GString) count = g_string_new(NULL);
        append_count(count, (gint64)reason->valuedouble, "");
        g_autoptr(GString) text = g_string_new(NULL);
        append_name(text, "", reason->string);
        append_name(text, ": ", count->str);
        add_line(lines, LINE_ITEM, NULL, text->str);
    }
    g_autoptr(GString) others = g_string_new(NULL);
    append_count(others, other_rows ? other_rows : NO_NUMBER, "");
    add_line(lines, LINE_ITEM, "Other reasons", others->str);
}

static void add_rows(GArray *lines, const Notification *notification)
{
    g_autoptr(GString) text = g_string_new(NULL);
    append_count(text, json_integer(notification->rows, "read"), " read");
    append_count(text, json_integer(notification->rows, "loaded"), " loaded");
    append_count(text, json_integer(notification->rows, "rejected"), " rejected");
    const double percent = notification->reject_rate * 100;
    if (percent >= 0.1)
        g_string_append_printf(text, " (%.1f%%)", percent);
    else if (percent > 0)
        g_string_append(text, " (under 0.1%)");
    const gint64 unaccounted = notification->rows_unaccounted;
    if (unaccounted != NO_NUMBER && unaccounted != 0)
        append_count(text, ABS(unaccounted),
                     unaccounted > 0 ? " unaccounted for" : " more than were read");
    add_line(lines, LINE_PLAIN, "Rows", text->str);
    add_reasons(lines, json_at(notification->rows, "reasons"));
}

static int compare_slowest_first(gconstpointer left, gconstpointer right)
{
    const gint64 a = json_integer(left, "duration_ms"), b = json_integer(right, "duration_ms");
    return (a < b) - (a > b);
}

static void add_steps(GArray *lines, const cJSON *steps)
{
    g_autoptr(GSList) timed = NULL;
    for (cJSON *step = steps ? steps->child : NULL; step; step = step->next)
        if (json_integer(step, "duration_ms") != NO_NUMBER)
            timed = g_slist_prepend(timed, step);
    timed = g_slist_reverse(timed);
    const bool too_many = g_slist_length(timed) > MAX_STEPS;
    if (too_many)
        timed = g_slist_sort(timed, compare_slowest_first);
    g_autoptr(GString) text = g_string_new(NULL);
    int shown = 0;
    for (const GSList *item = timed; item && shown++ < MAX_STEPS; item = item->next) {
        append_name(text, ", ", json_text(item->data, "task"));
        append_span(text, " ", json_integer(item->data, "duration_ms"));
    }
    add_line(lines, LINE_PLAIN, too_many ? "Slowest steps" : "Steps", text->str);
}

static void add_logged(GArray *lines, const Notification *notification)
{
    const gint64 errors = notification->error_count;
    const gint64 warnings = notification->warning_count;
    g_autoptr(GString) text = g_string_new(NULL);
    if (errors > 0)
        append_count(text, errors, errors == 1 ? " error" : " errors");
    if (warnings > 0)
        append_count(text, warnings, warnings == 1 ? " warning" : " warnings");
    add_line(lines, LINE_PLAIN, "Logged", text->str);
    const cJSON *notes = notification->notes;
    for (const cJSON *note = notes ? notes->child : NULL; note; note = note->next)
        add_line(lines, LINE_PLAIN, "Note", note->valuestring);
}

static void add_origin(GArray *lines, const Notification *notification)
{
    g_autofree char *time = format_local_time(notification->at_ms);
    add_line(lines, LINE_PLAIN, "Time", time);
    g_autoptr(GString) starter = g_string_new(NULL);
    append_name(starter, "", notification->user_name);
    append_name(starter, " on ", notification->machine);
    add_line(lines, LINE_PLAIN, "Started by", starter->str);
    if (notification->is_interactive)
        add_line(lines, LINE_PLAIN, "Interactive", "It ran in the designer.");
    add_line(lines, LINE_QUOTE, "Execution", notification->execution_id);
}

GArray *notification_format_lines(const Notification *notification)
{
    GArray *lines = g_array_new(FALSE, FALSE, sizeof(NotificationLine));
    g_array_set_clear_func(lines, clear_line);
    const NotificationLine title = {LINE_TITLE, .text = notification_format_title(notification)};
    g_array_append_val(lines, title);
    add_line(lines, LINE_PLAIN, NULL, notification->summary);
    add_line(lines, LINE_PLAIN, "Note", notification->note);
    if (notification->digest)
        add_digest_groups(lines, notification->digest->groups);
    add_location(lines, notification);
    add_line(lines, LINE_QUOTE, notification->is_business ? "Business error" : "Cause",
             notification->cause);
    add_further_causes(lines, notification);
    add_skipped_steps(lines, notification->skipped_steps);
    add_line(lines, LINE_LINK, "Details", notification->url);
    add_incident(lines, notification);
    add_recurrence(lines, notification->times_this_week);
    add_rows(lines, notification);
    add_steps(lines, notification->steps);
    add_logged(lines, notification);
    add_origin(lines, notification);
    return lines;
}

const char *notification_get_icon(const Notification *notification)
{
    static const char *const ICONS[] = {"▶️ ", "✅ ", "❌ ", "✅ ", "⏰ ", "⏳ ", "⚠️ "};
    const NotificationKind kind = notification->kind;
    if (notification->severity == SEVERITY_WARNING && kind != KIND_RECOVERED)
        return "⚠️ ";
    if (kind < G_N_ELEMENTS(ICONS) && !notification->is_new_usual)
        return ICONS[kind];
    return kind == KIND_RELAY && notification->incident ? "🚨 " : "ℹ️ ";
}

char *notification_line_format_plain(const NotificationLine *line)
{
    static const char *const INDENTS[] = {[LINE_TITLE] = "",
                                          [LINE_PLAIN] = "  ",
                                          [LINE_QUOTE] = "  ",
                                          [LINE_ITEM] = "    ",
                                          [LINE_LINK] = "  "};
    return g_strconcat(INDENTS[line->style], line->label ? line->label : "",
                       line->label ? ": " : "", line->text, NULL);
}
