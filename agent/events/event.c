#include "agent/events/event.h"

#include "agent/base/clock.h"
#include "agent/base/fault.h"
#include "agent/base/text.h"
#include "agent/masking/mask.h"

#include <string.h>

/* JSON numbers are exact up to here, and sums of them cannot overflow. */
#define LARGEST_NUMBER G_GINT64_CONSTANT(999999999999999)

enum { MOST_REASONS = 1000 };

typedef enum {
    FIELD_KIND,
    FIELD_STATUS,
    FIELD_SEEN_BY,
    FIELD_TIME,
    FIELD_KEY,  /* text that tells events apart, so it is never masked or cut */
    FIELD_GUID, /* a key, with or without braces */
    FIELD_NAME,
    FIELD_MESSAGE,
    FIELD_CODE,
    FIELD_COUNT,
    FIELD_FLAG,
    FIELD_REASONS,
} FieldType;

typedef struct {
    const char *name;
    FieldType type;
    gsize offset;
} Field;

static const Field FIELDS[] = {
    {"kind", FIELD_KIND, offsetof(Event, kind)},
    {"execution_id", FIELD_GUID, offsetof(Event, execution_id)},
    {"package", FIELD_NAME, offsetof(Event, package)},
    {"at", FIELD_TIME, offsetof(Event, at_ms)},
    {"id", FIELD_KEY, offsetof(Event, id)},
    {"server", FIELD_NAME, offsetof(Event, server)},
    {"seen_by", FIELD_SEEN_BY, offsetof(Event, seen_by)},
    {"is_history", FIELD_FLAG, offsetof(Event, is_history)},
    {"project", FIELD_NAME, offsetof(Event, project)},
    {"child_package", FIELD_NAME, offsetof(Event, child_package)},
    {"task", FIELD_NAME, offsetof(Event, task)},
    {"status", FIELD_STATUS, offsetof(Event, status)},
    {"message", FIELD_MESSAGE, offsetof(Event, message)},
    {"code", FIELD_CODE, offsetof(Event, code)},
    {"source_id", FIELD_NAME, offsetof(Event, source_id)},
    {"is_business", FIELD_FLAG, offsetof(Event, business)},
    {"had_errors", FIELD_FLAG, offsetof(Event, had_errors)},
    {"user_name", FIELD_NAME, offsetof(Event, user_name)},
    {"machine", FIELD_NAME, offsetof(Event, machine)},
    {"version_build", FIELD_NAME, offsetof(Event, version_build)},
    {"server_execution_id", FIELD_NAME, offsetof(Event, server_execution_id)},
    {"parent_execution_id", FIELD_GUID, offsetof(Event, parent_execution_id)},
    {"rows_read", FIELD_COUNT, offsetof(Event, rows[ROWS_READ])},
    {"rows_loaded", FIELD_COUNT, offsetof(Event, rows[ROWS_LOADED])},
    {"rows_rejected", FIELD_COUNT, offsetof(Event, rows[ROWS_REJECTED])},
    {"source_table", FIELD_NAME, offsetof(Event, tables[ROWS_READ])},
    {"loaded_table", FIELD_NAME, offsetof(Event, tables[ROWS_LOADED])},
    {"rejected_table", FIELD_NAME, offsetof(Event, tables[ROWS_REJECTED])},
    {"reasons", FIELD_REASONS, offsetof(Event, reasons)},
    {"replay_of", FIELD_KEY, offsetof(Event, replay_of)},
    {"settled_on", FIELD_KEY, offsetof(Event, settled_on)},
    {"note", FIELD_NAME, offsetof(Event, note)},
    {"is_interactive", FIELD_FLAG, offsetof(Event, is_interactive)},
    {"environment", FIELD_NAME, offsetof(Event, environment)},
    {"job_id", FIELD_KEY, offsetof(Event, job_id)},
    {"is_tolerated", FIELD_FLAG, offsetof(Event, is_tolerated)},
    {"next_steps", FIELD_MESSAGE, offsetof(Event, next_steps)},
    {"is_retried", FIELD_FLAG, offsetof(Event, is_retried)},
    {"stopped_by", FIELD_NAME, offsetof(Event, stopped_by)},
    {"package_digest", FIELD_KEY, offsetof(Event, package_digest)},
    {"child_package_digest", FIELD_KEY, offsetof(Event, child_package_digest)},
    {"project_digest", FIELD_KEY, offsetof(Event, project_digest)},
    {"environment_digest", FIELD_KEY, offsetof(Event, environment_digest)},
};

static const Field *const FIELDS_END = FIELDS + G_N_ELEMENTS(FIELDS);

static const char *const KIND_NAMES[] = {"run_started",   "run_finished", "step_started",
                                         "step_finished", "step_failed",  "error",
                                         "warning",       "rows",         NULL};

const char *const RUN_STATUS_NAMES[] = {"succeeded", "failed", "cancelled", "abandoned", NULL};
const char *const SEEN_BY_NAMES[] = {"package", "table", "catalog", "agent", NULL};

static void *slot_of(const Event *event, const Field *field)
{
    return (char *)event + field->offset;
}

static bool holds_text(const Field *field)
{
    return field->type >= FIELD_KEY && field->type <= FIELD_MESSAGE;
}

static bool holds_number(const Field *field)
{
    return field->type == FIELD_TIME || field->type == FIELD_CODE || field->type == FIELD_COUNT;
}

void event_free(Event *event)
{
    for (const Field *field = FIELDS; field < FIELDS_END; field++)
        if (holds_text(field))
            g_free(*(char **)slot_of(event, field));
    cJSON_Delete(event->reasons);
    g_free(event->masked_message);
    g_free(event);
}

const char *event_get_masked_message(Event *event)
{
    if (!event->masked_message)
        event->masked_message = mask_text(event->message, MASK_VALUES);
    return event->masked_message;
}

/* Numbers and text stand for each other, as scripts quote values freely. NULL for anything else. */
static char *scalar_text(const cJSON *value)
{
    if (cJSON_IsString(value))
        return g_strdup(value->valuestring);
    if (cJSON_IsNumber(value) && ABS(value->valuedouble) > (double)LARGEST_NUMBER)
        return NULL;
    return cJSON_IsNumber(value) || cJSON_IsBool(value) ? cJSON_PrintUnformatted(value) : NULL;
}

static bool read_count(const char *name, const char *text, gint64 *count, GError **error)
{
    return (text && g_ascii_string_to_signed(text, 10, 0, LARGEST_NUMBER, count, NULL)) ||
           fail(error, "%s must be a whole number from 0 up, of at most 15 digits", name);
}

static bool read_code(const char *text, gint64 *code, GError **error)
{
    guint64 bits = 0;
    if (g_ascii_strncasecmp(text, "0x", 2) == 0 &&
        g_ascii_string_to_unsigned(text + 2, 16, 0, G_MAXUINT32, &bits, NULL)) {
        *code = (gint32)bits;
        return true;
    }
    return g_ascii_string_to_signed(text, 10, -LARGEST_NUMBER, LARGEST_NUMBER, code, NULL) ||
           fail(error, "code must be a whole number, or hex such as \"0xC0202009\"");
}

static bool read_choice(const Field *field, const char *text, const char *const *choices,
                        int *choice, GError **error)
{
    *choice = text_index(text, choices);
    if (*choice >= 0)
        return true;
    g_autofree char *shown = text_cut(text, 60);
    g_autofree char *all = g_strjoinv(", ", (char **)choices);
    return fail(error, "unknown %s '%s'; did you mean '%s'? The choices: %s", field->name, shown,
                text_nearest(text, choices), all);
}

static bool read_reasons(Event *event, const cJSON *reasons, GError **error)
{
    if (!cJSON_IsObject(reasons) || cJSON_GetArraySize(reasons) > MOST_REASONS)
        return fail(error, "reasons must be an object of at most %d reasons, each with its count",
                    MOST_REASONS);
    event->reasons = cJSON_CreateObject();
    for (const cJSON *reason = reasons->child; reason; reason = reason->next) {
        g_autofree char *text = scalar_text(reason);
        gint64 count = 0;
        if (!read_count("the count of a reason", text, &count, error))
            return false;
        json_add_integer(event->reasons, reason->string, count);
    }
    return true;
}

static bool read_key(const Field *field, char *text, char **key, GError **error)
{
    const gsize length = strlen(text);
    if (length > EVENT_NAME_LIMIT)
        return fail(error, "%s is over %d bytes long", field->name, EVENT_NAME_LIMIT);
    if (field->type == FIELD_GUID && text[0] == '{' && text[length - 1] == '}') {
        text[length - 1] = '\0';
        text = g_strstrip(text + 1);
    }
    *key = *text ? g_strdup(text) : NULL;
    return true;
}

static bool read_field(Event *event, const Field *field, const cJSON *value, GError **error)
{
    static const char *const FLAGS[] = {"false", "true", "0", "1", NULL};
    if (field->type == FIELD_REASONS)
        return read_reasons(event, value, error);
    g_autofree char *text = scalar_text(value);
    if (!text)
        return fail(error, "%s must be text, or a number of at most 15 digits", field->name);
    /* A script that fails without a word still fails. */
    if (!*g_strstrip(text) && field->type == FIELD_MESSAGE)
        text_replace(&text, g_strdup("(no message)"));
    if (!*text)
        return true;
    void *slot = slot_of(event, field);
    int flag = 0;
    switch (field->type) {
    case FIELD_KIND:
        return read_choice(field, text, KIND_NAMES, slot, error);
    case FIELD_STATUS:
        return read_choice(field, text, RUN_STATUS_NAMES, slot, error);
    case FIELD_SEEN_BY:
        return read_choice(field, text, SEEN_BY_NAMES, slot, error);
    case FIELD_FLAG:
        if (!read_choice(field, text, FLAGS, &flag, error))
            return false;
        *(bool *)slot = flag % 2;
        return true;
    case FIELD_TIME:
        return clock_parse(text, slot) ||
               fail(error, "at must be a time with its offset, such as 2027-01-02T03:04:05Z");
    case FIELD_KEY:
    case FIELD_GUID:
        return read_key(field, text, slot, error);
    case FIELD_CODE:
        return read_code(text, slot, error);
    case FIELD_COUNT:
        return read_count(field->name, text, slot, error);
    default:
        *(char **)slot = g_steal_pointer(&text);
        return true;
    }
}

static const Field *find_field(const char *name, GError **error)
{
    const char *names[G_N_ELEMENTS(FIELDS) + 1] = {0};
    for (const Field *field = FIELDS; field < FIELDS_END; field++) {
        if (g_ascii_strcasecmp(name, field->name) == 0)
            return field;
        names[field - FIELDS] = field->name;
    }
    g_autofree char *shown = text_cut(name, 60);
    fail(error, "unknown field '%s'; did you mean '%s'?", shown, text_nearest(name, names));
    return NULL;
}

static bool read_fields(Event *event, const cJSON *json, GError **error)
{
    if (!cJSON_IsObject(json))
        return fail(error, "an event must be a JSON object, one a line");
    bool seen[G_N_ELEMENTS(FIELDS)] = {0};
    for (const cJSON *value = json->child; value; value = value->next) {
        const Field *field = find_field(value->string, error);
        if (!field)
            return false;
        if (seen[field - FIELDS])
            return fail(error, "%s is given twice; keep one", field->name);
        seen[field - FIELDS] = true;
        if (!cJSON_IsNull(value) && !read_field(event, field, value, error))
            return false;
    }
    return true;
}

bool event_is_step(const Event *event)
{
    return event->kind >= EVENT_STEP_STARTED && event->kind <= EVENT_STEP_FAILED;
}

static const char *missing_field(const Event *event)
{
    const bool is_message = event->kind == EVENT_ERROR || event->kind == EVENT_WARNING;
    if (event->kind > EVENT_ROWS)
        return "kind";
    if (!event->execution_id)
        return "execution_id";
    if (!event->package)
        return "package";
    if (event_is_step(event) && !event->task)
        return "task";
    return is_message && !event->message ? "message" : NULL;
}

static Event *event_from_json(const cJSON *json, GError **error)
{
    g_autoptr(Event) event = g_new0(Event, 1);
    event->kind = EVENT_ROWS + 1;
    event->status = STATUS_UNSTATED;
    event->recorded_ms = NO_NUMBER;
    for (const Field *field = FIELDS; field < FIELDS_END; field++)
        if (holds_number(field))
            *(gint64 *)slot_of(event, field) = NO_NUMBER;
    if (!read_fields(event, json, error))
        return NULL;
    const char *missing = missing_field(event);
    if (missing) {
        fail(error, "the field %s is missing", missing);
        return NULL;
    }
    return g_steal_pointer(&event);
}

/* Masking comes first: a cut could part a secret from the word that gives it away. */
static void make_safe(char **text, gsize limit)
{
    if (!*text)
        return;
    g_autofree char *masked = mask_text(*text, MASK_CREDENTIALS);
    text_replace(text, text_cut(masked, limit));
}

void event_mask_name(char **name, char **digest)
{
    g_autofree char *original = g_strdup(*name);
    make_safe(name, EVENT_NAME_LIMIT);
    g_autofree char *folded = g_strcmp0(original, *name) != 0 ? text_fold(original) : NULL;
    text_replace(digest, folded ? text_digest(folded, NULL) : NULL);
}

static bool is_identity(const Event *event, char *const *name)
{
    return name == &event->package || name == &event->child_package || name == &event->project ||
           name == &event->environment;
}

Event *event_accept(const cJSON *json, GError **error)
{
    Event *event = event_from_json(json, error);
    if (!event)
        return NULL;
    for (const Field *field = FIELDS; field < FIELDS_END; field++)
        if (field->type == FIELD_NAME && !is_identity(event, slot_of(event, field)))
            make_safe(slot_of(event, field), EVENT_NAME_LIMIT);
    event_mask_name(&event->package, &event->package_digest);
    event_mask_name(&event->child_package, &event->child_package_digest);
    event_mask_name(&event->project, &event->project_digest);
    event_mask_name(&event->environment, &event->environment_digest);
    if (event->message)
        text_replace(&event->message, text_plain(event->message));
    make_safe(&event->message, EVENT_MESSAGE_LIMIT);
    make_safe(&event->next_steps, EVENT_MESSAGE_LIMIT);
    for (cJSON *reason = event->reasons ? event->reasons->child : NULL; reason;
         reason = reason->next)
        make_safe(&reason->string, EVENT_NAME_LIMIT);
    event->has_default_time = event->at_ms == NO_NUMBER;
    if (event->has_default_time)
        event->at_ms = clock_wall_ms();
    return event;
}

Event *event_load(const char *stored, GError **error)
{
    g_autoptr(cJSON) json = cJSON_Parse(stored);
    return event_from_json(json, error);
}

/* Neither `name` nor `text` is copied. */
static void add_text_reference(cJSON *json, const char *name, const char *text)
{
    cJSON_AddItemToObjectCS(json, name, cJSON_CreateStringReference(text));
}

char *event_store(const Event *event)
{
    g_autoptr(cJSON) json = cJSON_CreateObject();
    add_text_reference(json, "kind", KIND_NAMES[event->kind]);
    json_add_time(json, "at", event->at_ms);
    if (event->status != STATUS_UNSTATED)
        add_text_reference(json, "status", RUN_STATUS_NAMES[event->status]);
    if (event->seen_by != SEEN_BY_PACKAGE)
        add_text_reference(json, "seen_by", SEEN_BY_NAMES[event->seen_by]);
    if (event->reasons)
        cJSON_AddItemReferenceToObject(json, "reasons", event->reasons);
    for (const Field *field = FIELDS; field < FIELDS_END; field++) {
        const void *slot = slot_of(event, field);
        if (holds_text(field) && *(char *const *)slot)
            add_text_reference(json, field->name, *(char *const *)slot);
        else if (field->type == FIELD_FLAG && *(const bool *)slot)
            cJSON_AddTrueToObject(json, field->name);
        else if (holds_number(field) && field->type != FIELD_TIME &&
                 *(const gint64 *)slot != NO_NUMBER)
            json_add_integer(json, field->name, *(const gint64 *)slot);
    }
    return cJSON_PrintUnformatted(json);
}

char *event_compute_name_key(const char *name, const char *digest)
{
    return name && !digest ? text_fold(name) : g_strdup(digest);
}
