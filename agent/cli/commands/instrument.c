#include "agent/base/fault.h"
#include "agent/cli/command.h"
#include "agent/cli/progress.h"
#include "agent/dtsx/connections.h"
#include "agent/dtsx/files.h"
#include "agent/dtsx/folder.h"
#include "agent/dtsx/package.h"

#include <errno.h>
#include <glib/gstdio.h>

static char *connection, *output, *project;
static gboolean in_place, removing, warnings, dry_run, as_json;

static const GOptionEntry OPTIONS[] = {
    {"connection", 0, 0, G_OPTION_ARG_STRING, &connection,
     "The package's or project's connection manager to log through", "NAME"},
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
     "Write to this new file, or into this folder", "OUT"},
    {"in-place", 0, 0, G_OPTION_ARG_NONE, &in_place, "Replace the packages themselves", NULL},
    {"dry-run", 'n', 0, G_OPTION_ARG_NONE, &dry_run, "Only say what would change", NULL},
    {"remove", 0, 0, G_OPTION_ARG_NONE, &removing, "Take out what this command added", NULL},
    {"warnings", 0, 0, G_OPTION_ARG_NONE, &warnings, "Also count warnings, with OnWarning", NULL},
    {"project", 0, 0, G_OPTION_ARG_FILENAME, &project,
     "Where the .conmgr files are (default: beside each package)", "FOLDER"},
    JSON_OPTION(as_json),
    {0},
};

typedef enum { CHANGED, UNCHANGED, REFUSED, FAILED, LEFT_OUT, RESULT_COUNT } Result;

static const char *const RESULTS[] = {"changed", "unchanged", "refused", "failed", "left_out"};

typedef struct {
    GHashTable *projects; /* the connections of each folder */
    cJSON *report;
    guint counts[RESULT_COUNT];
} Job;

static bool check_arguments(const char *path, GError **error)
{
    if (!path || !*path)
        return fail(error, "name a package or a folder: "
                           "etlrelay instrument Load.dtsx --connection Logging -o New.dtsx");
    if (g_access(path, F_OK) != 0)
        return fail(error, "%s: cannot read it: %s", path, g_strerror(errno));
    if (output ? in_place || !*output : !in_place && !dry_run)
        return fail(error, "say where to write, in one way: -o OUT, or --in-place");
    if (project && !g_file_test(project, G_FILE_TEST_IS_DIR))
        return fail(error, "--project takes the folder with the .conmgr files; %s is none",
                    project);
    return true;
}

static const GPtrArray *project_of(Job *job, const char *path)
{
    g_autofree char *folder = project ? g_strdup(project) : g_path_get_dirname(path);
    if (!g_hash_table_contains(job->projects, folder))
        g_hash_table_insert(job->projects, g_strdup(folder), connections_of_project(folder));
    return g_hash_table_lookup(job->projects, folder);
}

/* `target` is NULL for --in-place. One that already holds the result is left as it is. */
static Result convert(Job *job, const char *path, const char *target, GPtrArray *notes,
                      GError **error)
{
    g_autoptr(GBytes) before = files_read(path, error);
    if (!before)
        return REFUSED;
    const Instrumenting wanted = {connection, project_of(job, path), warnings};
    g_autoptr(GBytes) after = removing ? package_restore(before, error)
                                       : package_instrument(before, &wanted, notes, error);
    if (!after)
        return REFUSED;
    const Result result = g_bytes_equal(before, after) ? UNCHANGED : CHANGED;
    if (target && g_access(target, F_OK) == 0) {
        g_autoptr(GBytes) present = files_read(target, NULL);
        if (present && g_bytes_equal(present, after))
            return UNCHANGED;
        fail(error, "%s exists, and only --in-place overwrites; delete it, or choose another name",
             target);
        return REFUSED;
    }
    if (dry_run || (!target && result == UNCHANGED))
        return result;
    return files_write(path, target, after, error) ? result : FAILED;
}

static const char *words_for(Result result)
{
    if (result == CHANGED && dry_run)
        return removing ? "would be restored" : "would be instrumented";
    if (result == CHANGED)
        return removing ? "restored" : "instrumented";
    return result == LEFT_OUT ? "left out (in bin or obj, or a link)" : RESULTS[result];
}

static void add_path(cJSON *entry, const char *key, const char *path)
{
    g_autofree char *valid = path ? g_utf8_make_valid(path, -1) : NULL;
    json_add_text(entry, key, valid);
}

static void record(Job *job, const char *path, const char *target, Result result,
                   const char *detail)
{
    g_autofree char *shown = g_utf8_make_valid(path, -1);
    job->counts[result]++;
    if (as_json) {
        cJSON *entry = json_append_object(job->report);
        add_path(entry, "path", path);
        json_add_text(entry, "result", RESULTS[result]);
        add_path(entry, "output", result <= UNCHANGED ? target : NULL);
        add_path(entry, "detail", *detail ? detail : NULL);
    } else if (result == REFUSED || result == FAILED) {
        g_warning("%s: %s", shown, detail);
    } else if (result != LEFT_OUT) {
        command_print("%s: %s%s%s", shown, words_for(result), *detail ? "; " : "", detail);
    }
}

static void do_package(Job *job, const char *path, const char *target)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    const Result result = convert(job, path, target, notes, &error);
    g_ptr_array_add(notes, NULL);
    g_autofree char *noted = g_strjoinv("; ", (char **)notes->pdata);
    record(job, path, target, result, error ? error->message : noted);
}

static void record_all(Job *job, const char *top, const GPtrArray *names, Result result,
                       const char *detail)
{
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *path = g_build_filename(top, names->pdata[i], NULL);
        record(job, path, NULL, result, detail);
    }
}

static void print_summary(const Job *job)
{
    g_autoptr(GString) line = g_string_new(NULL);
    for (Result result = 0; result < RESULT_COUNT; result++)
        if (job->counts[result] || result == CHANGED)
            g_string_append_printf(line, "%s%u %s", line->len ? ", " : "", job->counts[result],
                                   words_for(result));
    command_print("%s.", line->str);
}

static void do_folder(Job *job, const char *top)
{
    g_autoptr(Folder) folder = folder_scan(top, output);
    record_all(job, top, folder->unreadable, FAILED, "cannot read this folder");
    record_all(job, top, folder->left_out, LEFT_OUT, "");
    if (!folder->packages->len && !folder->unreadable->len) {
        record(job, top, NULL, REFUSED, "it holds no .dtsx file, apart from links, bin and obj");
        return;
    }
    for (guint i = 0; i < folder->packages->len; i++) {
        const char *name = folder->packages->pdata[i];
        g_autofree char *path = g_build_filename(top, name, NULL);
        g_autofree char *target = output ? g_build_filename(output, name, NULL) : NULL;
        progress_count("Packages", i, folder->packages->len);
        do_package(job, path, target);
    }
    if (!as_json)
        print_summary(job);
}

static void do_file(Job *job, const char *path)
{
    const bool into = output && (g_file_test(output, G_FILE_TEST_IS_DIR) ||
                                 g_str_has_suffix(output, G_DIR_SEPARATOR_S));
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *target = into ? g_build_filename(output, name, NULL) : g_strdup(output);
    do_package(job, path, target);
}

static ExitCode run(const Invocation *invocation)
{
    const char *path = invocation->argument;
    g_autoptr(GError) error = NULL;
    if (!check_arguments(path, &error))
        return command_refuse(error);
    g_autoptr(GHashTable) projects =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(cJSON) report = cJSON_CreateArray();
    Job job = {projects, report};
    (g_file_test(path, G_FILE_TEST_IS_DIR) ? do_folder : do_file)(&job, path);
    if (as_json)
        command_print_json(report);
    if (job.counts[FAILED])
        return EXIT_FAILED;
    return job.counts[REFUSED] ? EXIT_WRONG_INPUT : EXIT_DONE;
}

const Command instrument_command = {
    .name = "instrument",
    .summary = "Add the logging event handlers to an SSIS package, or to a folder of them",
    .argument = "FILE.dtsx|FOLDER",
    .options = OPTIONS,
    .examples = EXAMPLES({"Write a copy of a package with the handlers",
                          "etlrelay instrument Load.dtsx --connection Logging -o Load.new.dtsx"},
                         {"See what would happen to a whole project",
                          "etlrelay instrument Warehouse --connection Logging --dry-run"},
                         {"Do it", "etlrelay instrument Warehouse --connection Logging --in-place"},
                         {"Undo it", "etlrelay instrument Warehouse --remove --in-place"}),
    .run = run,
};
