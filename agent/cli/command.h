/* To add a command, put NAME.c in commands/ and define NAME_command in it. */
#pragma once

#include "agent/service/settings.h"
#include "agent/store/spool.h"

#define JSON_OPTION(flag) {"json", 0, 0, G_OPTION_ARG_NONE, &(flag), "Print JSON", NULL}

/* It is off until asked for, as without a password any user of the machine could mute alerts. */
#define DASHBOARD_ADVICE "uncomment or add [web] to have it at http://127.0.0.1:8377/"

typedef enum { EXIT_DONE, EXIT_FAILED, EXIT_WRONG_INPUT } ExitCode;

typedef struct {
    const char *program; /* as it was typed */
    const char *config_path;
    bool config_named; /* by -c or the environment, not by default */
    const char *argument;
} Invocation;

typedef struct {
    const char *purpose;
    const char *line; /* as typed in a shell */
} Example;

/* .examples = EXAMPLES({"Purpose", "etlrelay NAME --option"}, ...) */
#define EXAMPLES(...) ((const Example[]){__VA_ARGS__, {0}})

typedef struct {
    const char *name;
    const char *summary;
    const char *argument; /* how --help shows its one optional argument; NULL if it takes none */
    const GOptionEntry *options;
    const Example *examples; /* for --help and the man page */
    ExitCode (*run)(const Invocation *invocation);
} Command;

/* Whether it is the file that the system's service reads. */
bool command_is_service_config(const char *path);

/* Prints the errors and returns NULL if the configuration is wrong. */
Settings *command_read_settings(const Invocation *invocation, Secrets secrets);

/* The same, for a command that goes on to the spool. Root then becomes the spool's owner, so as to
 * leave no file that the service cannot open. */
Settings *command_load_settings(const Invocation *invocation, Secrets secrets);

/* Opens the configured spool, or prints why not and sets *code. `settings` may be NULL. */
Spool *command_open_spool(const Invocation *invocation, Settings **settings, ExitCode *code);

/* How to type this program with that configuration, up to the command's name. */
char *command_as_typed(const Invocation *invocation, const char *config_path);

/* If no relay runs on the spool, says so, with what follows from it and how to start one. */
void command_warn_of_no_relay(const Invocation *invocation, const Settings *settings,
                              const char *consequence);

/* Prints the error and returns EXIT_FAILED. */
ExitCode command_failed(const GError *error);

/* Prints the error and returns EXIT_WRONG_INPUT. */
ExitCode command_refuse(const GError *error);

void command_print_json(const cJSON *json);

/* One line of standard output, masked and free of control characters. */
void command_print(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* An empty line. */
void command_print_gap(void);
