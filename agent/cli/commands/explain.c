#include "agent/base/os.h"
#include "agent/base/text.h"
#include "agent/cli/command.h"
#include "agent/cli/input.h"
#include "agent/events/event_line.h"
#include "agent/notifications/notification_factory.h"
#include "agent/summary/prompt.h"

#include <glib/gstdio.h>

static gboolean as_events;
static gboolean as_json;

static const GOptionEntry OPTIONS[] = {
    {"events", 0, 0, G_OPTION_ARG_NONE, &as_events, "Read one run's events, not error text", NULL},
    JSON_OPTION(as_json),
    {0},
};

static bool read_events(GPtrArray *events)
{
    g_autoptr(Input) input = input_new();
    for (GPtrArray *batch; (batch = input_read_events(input));)
        g_ptr_array_extend_and_steal(events, batch);
    return !input_had_faults(input);
}

static bool read_text(GPtrArray *events)
{
    g_autoptr(GString) bytes = g_string_new(NULL);
    char chunk[1 << 16];
    for (gssize size;
         bytes->len <= EVENT_LINE_LIMIT && (size = os_read_input(chunk, sizeof chunk)) > 0;)
        g_string_append_len(bytes, chunk, size);
    if (bytes->len > EVENT_LINE_LIMIT || g_str_has_prefix(bytes->str, "\xFF\xFE")) {
        g_warning("the text must be UTF-8, and at most %d MiB", EVENT_LINE_LIMIT >> 20);
        return false;
    }
    g_autofree char *text = g_utf8_make_valid(bytes->str, (gssize)bytes->len);
    g_autoptr(cJSON) json = cJSON_Parse("{\"kind\":\"error\",\"execution_id\":0,\"package\":0}");
    const char *message = g_strstrip(text_skip_bom(text));
    json_add_text(json, "message", *message ? message : NULL);
    Event *event = event_accept(json, NULL);
    if (event) {
        g_clear_pointer(&event->package, g_free);
        g_ptr_array_add(events, event);
    }
    return true;
}

static void print_failure(const cJSON *failure)
{
    static const char *const LINES[][2] = {{"Cause", "cause"}, {"Category", "category"},
                                           {"Task", "task"},   {"Component", "component"},
                                           {"Table", "table"}, {"Column", "column"}};
    for (gsize i = 0; i < G_N_ELEMENTS(LINES); i++)
        if (json_text(failure, LINES[i][1]))
            command_print("%s: %s", LINES[i][0], json_text(failure, LINES[i][1]));
    command_print("%s", json_text(failure, "explanation"));
}

static void print_explanation(const Notification *notification, const Model *model)
{
    static const char *const KEYS[] = {"task",        "child_package", "cause",     "category",
                                       "explanation", "is_business",   "component", "table",
                                       "column",      "fingerprint",   "error",     "causes",
                                       "package"};
    g_autoptr(cJSON) fields = notification_to_json(notification);
    g_autoptr(cJSON) failure = cJSON_CreateObject();
    for (gsize i = 0; i < G_N_ELEMENTS(KEYS); i++)
        cJSON_AddItemToObject(failure, KEYS[i],
                              cJSON_DetachItemFromObjectCaseSensitive(fields, KEYS[i]));
    g_autofree char *instructions =
        model ? g_strdup(model->instructions) : prompt_instructions("English");
    g_autofree char *facts = prompt_for(notification);
    g_autofree char *prompt = g_strconcat(instructions, "\n\n", facts, NULL);
    json_add_text(failure, "prompt", prompt);
    (as_json ? command_print_json : print_failure)(failure);
}

/* Takes the events. Returns NULL if they show no failure. */
static Notification *build_failure(GPtrArray *events, Language language)
{
    g_autoptr(Execution) execution = execution_new(0);
    g_autofree char *package = events->len ? g_strdup(((Event *)events->pdata[0])->package) : NULL;
    for (guint i = 0; i < events->len; i++)
        execution->flags |= status_flags_from_event(events->pdata[i]);
    execution->status = status_from_flags(execution->flags);
    g_autoptr(RunSummary) summary = run_summary_from_events(events, 0, &(SummaryOptions){0});
    run_summary_finalize(summary, execution->status);
    if (!run_summary_get_cause(summary))
        return NULL;
    return notification_from_execution(&(NotificationSource){.execution = execution,
                                                             .load = &(Load){.name = package},
                                                             .summary = summary,
                                                             .language = language},
                                       KIND_FAILED);
}

static ExitCode run(const Invocation *invocation)
{
    /* A configuration only adds its language and its own masks. */
    const bool configured =
        invocation->config_named || g_access(invocation->config_path, R_OK) == 0;
    g_autoptr(Settings) settings =
        configured ? command_read_settings(invocation, SECRETS_NONE) : NULL;
    if (configured && !settings)
        return EXIT_WRONG_INPUT;
    const Model *model = settings ? settings->model : NULL;
    GPtrArray *events = g_ptr_array_new_with_free_func((GDestroyNotify)event_free);
    const bool clean = as_events ? read_events(events) : read_text(events);
    g_autoptr(Notification) failure =
        build_failure(events, model ? model->language : LANGUAGE_ENGLISH);
    if (failure) {
        print_explanation(failure, model);
        return clean ? EXIT_DONE : EXIT_WRONG_INPUT;
    }
    if (clean)
        g_warning("standard input has no error to explain");
    return EXIT_WRONG_INPUT;
}

const Command explain_command = {
    .name = "explain",
    .summary = "Find the cause in error text on standard input",
    .options = OPTIONS,
    .examples = EXAMPLES({"Find the cause in the output of dtexec", "etlrelay explain <dtexec.log"},
                         {"See all that a model would be sent about a run",
                          "etlrelay explain --events --json <run.jsonl"}),
    .run = run,
};
