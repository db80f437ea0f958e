#include "agent/store/migration.h"

#include "agent/base/embedded.h"
#include "agent/store/db.h"
#include "agent/store/upgrade_progress.h"

#include <string.h>

constexpr int APPLICATION_ID = 0x45544C52; /* "ETLR" */
constexpr int CURRENT_FORMAT = 6;
constexpr int PROGRESS_INTERVAL_INSTRUCTIONS = 10'000;

#define SCHEMA_PATH "agent/store/schema.sql"
#define MIGRATION_PATH(name) "agent/store/migrations/" name ".sql"

typedef struct {
    int format; /* that the script helps to reach */
    const char *path;
} Script;

static const Script SCRIPTS[] = {
    {1, MIGRATION_PATH("001_spool")},
    {2, MIGRATION_PATH("002_incidents")},
    {3, MIGRATION_PATH("003_handover")},
    {4, MIGRATION_PATH("004_listings")},
    {5, MIGRATION_PATH("005_bursts")},
    {6, MIGRATION_PATH("006a_rename_old_tables")},
    {6, SCHEMA_PATH},
    {6, MIGRATION_PATH("006b_copy_executions")},
    {6, MIGRATION_PATH("006c_copy_alerts")},
    {6, MIGRATION_PATH("006d_drop_old_tables")},
};

static_assert(CURRENT_FORMAT == 6, "the migration to format 6 runs schema.sql: copy format 6 of "
                                   "that file to migrations/, and name the copy in SCRIPTS");

/* The scripts' parameters. These are the stored values of format 6, not those of today's enums. */
static const struct {
    const char *name;
    int value;
} CONSTANTS[] = {
    {":subject_package", 0},
    {":subject_job", 1},
    {":subject_component", 2},
    {":source_package", 0},
    {":source_catalog", 2},
    {":source_mask_has_links", 1 << 4},
    {":flag_started", 1 << 0},
    {":flag_finished", 1 << 1},
    {":flag_expired", 1 << 10},
    {":flag_failed_by_child", 1 << 11},
    {":flag_outside_catalog", 1 << 14},
    {":flag_from_outbox", 1 << 15},
    {":flag_has_receipts", 1 << 16},
    {":flag_replayed_start", 1 << 17},
    {":flag_replayed_end", 1 << 18},
    {":flag_counted", 1 << 21},
    {":flag_has_finding", 1 << 23},
    {":flag_raised", 1 << 24},
    {":kind_started", 0},
    {":kind_succeeded", 1},
    {":kind_failed", 2},
    {":kind_recovered", 3},
    {":kind_late", 4},
    {":kind_hung", 5},
    {":kind_anomaly", 6},
    {":kind_report", 7},
    {":kind_relay", 8},
    {":severity_critical", 0},
    {":incident_below_threshold", 1 << 0},
    {":incident_provisional", 1 << 4},
    {":max_pause_ms", 24 * 60 * 60 * 1000},
};

/* Progress is measured in bytes of the scripts. */
typedef struct {
    UpgradeProgress progress;
    gint64 done_bytes, total_bytes;
} Migration;

static int report_progress(void *data)
{
    Migration *migration = data;
    upgrade_progress_report(&migration->progress, "converting its tables", migration->done_bytes,
                            migration->total_bytes);
    return 0;
}

static void bind_constants(Spool *spool, sqlite3_stmt *statement)
{
    int bound_count = 0;
    for (gsize i = 0; i < G_N_ELEMENTS(CONSTANTS); i++) {
        const int index = sqlite3_bind_parameter_index(statement, CONSTANTS[i].name);
        if (index)
            db_check_result(spool, sqlite3_bind_int(statement, index, CONSTANTS[i].value));
        bound_count += index > 0;
    }
    g_assert(bound_count == sqlite3_bind_parameter_count(statement));
}

static void run_script(Spool *spool, const char *script, Migration *migration)
{
    for (const char *next = script; *script && !spool->error; script = next) {
        sqlite3_stmt *statement = nullptr;
        if (!db_check_result(spool, sqlite3_prepare_v2(spool->db, script, -1, &statement, &next)) ||
            !statement)
            return;
        bind_constants(spool, statement);
        db_finish(spool, statement);
        sqlite3_finalize(statement);
        migration->done_bytes += next - script;
    }
}

static void upgrade_from(Spool *spool, gint64 format)
{
    const Script *first = SCRIPTS, *end = SCRIPTS + G_N_ELEMENTS(SCRIPTS);
    while (first->format <= format)
        first++;
    Migration migration = {};
    for (const Script *script = first; script < end; script++)
        migration.total_bytes += (gint64)strlen(embedded_text(script->path));
    sqlite3_progress_handler(spool->db, PROGRESS_INTERVAL_INSTRUCTIONS, report_progress,
                             &migration);
    for (const Script *script = first; script < end; script++)
        run_script(spool, embedded_text(script->path), &migration);
    sqlite3_progress_handler(spool->db, 0, nullptr, nullptr);
}

bool migration_is_needed(Spool *spool)
{
    return db_int(spool, "PRAGMA user_version") != CURRENT_FORMAT;
}

void migration_apply(Spool *spool)
{
    const gint64 format = db_int(spool, "PRAGMA user_version");
    if (db_int(spool, "PRAGMA application_id") != APPLICATION_ID &&
        db_int(spool, "SELECT count(*) FROM sqlite_schema") > 0)
        spool->error = g_strdup("this database is not an etlrelay spool; name another path");
    if (format > CURRENT_FORMAT && !spool->error)
        spool->error = g_strdup("a newer etlrelay wrote it; upgrade etlrelay");
    if (format == CURRENT_FORMAT || spool->error)
        return;
    if (format > 0)
        upgrade_from(spool, format);
    else
        db_execute(spool, embedded_text(SCHEMA_PATH));
    g_autofree char *pragmas = g_strdup_printf(
        "PRAGMA user_version = %d; PRAGMA application_id = %d", CURRENT_FORMAT, APPLICATION_ID);
    db_execute(spool, pragmas);
}
