#include "agent/executions/deletion_store.h"

#include "agent/store/db.h"

void deletion_store_delete_observation(Spool *spool, gint64 id)
{
    db_run(spool, "DELETE FROM event_receipts WHERE observation_id = ?", DB_INT(id));
    db_run(spool, "DELETE FROM events WHERE observation_id = ?", DB_INT(id));
    db_run(spool, "DELETE FROM observations WHERE id = ?", DB_INT(id));
}

void deletion_store_delete_execution(Spool *spool, gint64 id)
{
    static const char *const STATEMENTS[] = {
        "UPDATE OR FAIL notifications SET execution_id = NULL WHERE execution_id = ?",
        "UPDATE OR FAIL executions SET parent_id = NULL WHERE parent_id = ?",
        "UPDATE OR FAIL executions SET job_execution_id = NULL WHERE job_execution_id = ?",
        "DELETE FROM step_attempts WHERE execution_id = ?",
        "DELETE FROM executions WHERE id = ?",
    };
    for (gsize i = 0; i < G_N_ELEMENTS(STATEMENTS); i++)
        db_run(spool, STATEMENTS[i], DB_INT(id));
}

void deletion_store_clear_references(Spool *spool)
{
    const gint64 max_id = db_int(spool, "SELECT max(id) FROM observations");
    db_run(spool, "UPDATE incidents SET execution_id = NULL WHERE execution_id > ?",
           DB_INT(max_id));
    db_run(spool,
           "UPDATE incidents SET closed_by_execution_id = NULL WHERE closed_by_execution_id > ?",
           DB_INT(max_id));
}
