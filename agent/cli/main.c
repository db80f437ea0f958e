#include "agent/base/os.h"
#include "agent/cli/log.h"
#include "agent/cli/progress.h"
#include "agent/cli/usage.h"

#include <locale.h>

static bool parse(const Command *command, int *count, char ***words)
{
    g_autoptr(GOptionContext) parser = usage_parser(command);
    g_autoptr(GError) error = NULL;
    if (!g_option_context_parse(parser, count, words, &error))
        g_warning("%s; see --help", error->message);
    return !error;
}

static ExitCode print_version(void)
{
    puts("etlrelay " ETLRELAY_VERSION);
    return EXIT_DONE;
}

static ExitCode invoke(const char *program, const Command *command, int count, char **words)
{
    if (!command || !parse(command, &count, &words))
        return EXIT_WRONG_INPUT;
    if (common_options.show_version)
        return print_version();
    /* GLib leaves in the "--" before an argument that starts with a dash. */
    if (count > 1 && g_str_equal(words[1], "--")) {
        words++;
        count--;
    }
    if (count > (command->argument ? 2 : 1)) {
        g_warning("%s does not take '%s'; see: etlrelay %s --help", command->name, words[count - 1],
                  command->name);
        return EXIT_WRONG_INPUT;
    }
    const char *named =
        common_options.config_path ? common_options.config_path : g_getenv("ETLRELAY_CONFIG");
    return command->run(&(Invocation){.program = program,
                                      .config_path = named ? named : OS_CONFIG_PATH,
                                      .config_named = named != NULL,
                                      .argument = count > 1 ? words[1] : NULL});
}

static ExitCode dispatch(int count, char **words)
{
    if (!parse(NULL, &count, &words))
        return EXIT_WRONG_INPUT;
    if (common_options.show_version)
        return print_version();
    if (count >= 2)
        return invoke(words[0], usage_find(words[1]), count - 1, words + 1);
    usage_print(NULL, stderr);
    return EXIT_WRONG_INPUT;
}

int main(int count, char **words)
{
    setlocale(LC_CTYPE, "C.UTF-8");
    g_set_prgname("etlrelay");
    os_init();
    json_init();
    log_init();
    const ExitCode code = dispatch(count, words);
    progress_clear();
    if (code != EXIT_DONE || (fflush(stdout) == 0 && !ferror(stdout)))
        return (int)code;
    g_warning("cannot write to standard output");
    return EXIT_FAILED;
}
