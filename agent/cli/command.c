#include "agent/cli/command.h"

#include "agent/base/os.h"
#include "agent/base/text.h"
#include "agent/cli/progress.h"
#include "agent/cli/table.h"
#include "agent/service/service_spool.h"
#include "agent/store/lock.h"

#include <errno.h>
#include <glib/gstdio.h>

/* Reports the two common errors, each with its fix. */
static bool can_read(const char *path)
{
    const int error_number = g_access(path, R_OK) == 0 ? 0 : errno;
    if (error_number == ENOENT)
        g_warning("there is no %s; write it with: etlrelay init, or name another with -c", path);
    else if (error_number == EACCES)
        g_warning("you may not read %s; use sudo, or name another file with -c", path);
    return error_number != ENOENT && error_number != EACCES;
}

bool command_is_service_config(const char *path)
{
    g_autofree char *whole_path = g_canonicalize_filename(path, NULL);
    return g_str_equal(whole_path, OS_CONFIG_PATH);
}

Settings *command_read_settings(const Invocation *invocation, Secrets secrets)
{
    if (!can_read(invocation->config_path))
        return NULL;
    g_autoptr(GError) error = NULL;
    Settings *settings = settings_load(invocation->config_path, secrets, &error);
    /* These quote no secret, and masking would hide their examples. */
    g_auto(GStrv) messages = g_strsplit(error ? error->message : "", "\n", -1);
    for (char **message = messages; *message; message++) {
        g_autofree char *valid = g_utf8_make_valid(*message, -1);
        g_autofree char *line = text_one_line(valid);
        fprintf(stderr, "%s\n", line);
    }
    return settings;
}

Settings *command_load_settings(const Invocation *invocation, Secrets secrets)
{
    Settings *settings = command_read_settings(invocation, secrets);
    if (settings)
        g_free(os_act_as_owner_of(settings->spool_path));
    return settings;
}

Spool *command_open_spool(const Invocation *invocation, Settings **settings, ExitCode *code)
{
    g_autoptr(Settings) loaded = command_load_settings(invocation, SECRETS_NONE);
    g_autoptr(GError) error = NULL;
    Spool *spool = loaded ? service_open_spool(loaded, &error) : NULL;
    if (!spool)
        *code = loaded ? command_failed(error) : EXIT_WRONG_INPUT;
    if (settings)
        *settings = g_steal_pointer(&loaded);
    return spool;
}

static char *shell_word(const char *text)
{
    return g_regex_match_simple("^[\\w./-]+$", text, 0, 0) ? g_strdup(text) : g_shell_quote(text);
}

char *command_as_typed(const Invocation *invocation, const char *config_path)
{
    g_autofree char *program = shell_word(invocation->program), *path = shell_word(config_path);
    return command_is_service_config(config_path) ? g_strconcat("sudo ", program, NULL)
                                                  : g_strconcat(program, " -c ", path, NULL);
}

void command_warn_of_no_relay(const Invocation *invocation, const Settings *settings,
                              const char *consequence)
{
    if (spool_is_locked(settings->spool_path))
        return;
    g_autofree char *typed = command_as_typed(invocation, invocation->config_path);
    g_autofree char *start = command_is_service_config(invocation->config_path)
                                 ? g_strdup("sudo systemctl start etlrelay")
                                 : g_strconcat(typed, " run", NULL);
    g_warning("no relay is running, so %s; start one with: %s", consequence, start);
}

ExitCode command_failed(const GError *error)
{
    g_warning("%s", error->message);
    return EXIT_FAILED;
}

ExitCode command_refuse(const GError *error)
{
    g_warning("%s", error->message);
    return EXIT_WRONG_INPUT;
}

void command_print_json(const cJSON *json)
{
    g_autofree char *text = cJSON_PrintUnformatted(json);
    progress_clear();
    puts(text);
}

void command_print_gap(void)
{
    table_print_line(TONE_PLAIN, "");
}

void command_print(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    table_print_line(TONE_PLAIN, text);
}
