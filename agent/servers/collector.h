/* Has one server copy what is new in Agent's history and the SSIS catalog into its outbox. It
 * belongs to the server worker's thread. */
#pragma once

#include "bridge/collect.h"

/* What the latest pass found. It is valid until the next call of collector_run_pass. */
typedef struct {
    guint64 pass_count;
    gint64 start_ms; /* of the latest complete pass, on the wall clock */
    bool has_more;   /* also before the first pass */
    /* By SourceKind; NULL if it was read, is not collected, or is absent as on Express. */
    char *errors[SOURCE_KINDS];
    AgentState agent;
    /* From collect_job_inventory; NULL if it could not be read. */
    cJSON *job_inventory;
    bool is_inventory_fresh; /* it was read in this pass */
} CollectionResult;

typedef struct Collector Collector;

/* With `once`, it makes no further pass when nothing is left. */
Collector *collector_new(const Server *server, bool once);
void collector_free(Collector *collector);

/* Makes a pass if one is due. Fails only if the server is lost: what keeps a source from being
 * read goes into the result. */
[[nodiscard]] bool collector_run_pass(Collector *collector, Tds *tds, GError **error);

/* When the next pass is due, on the steady clock. */
gint64 collector_get_due_ms(const Collector *collector);

const CollectionResult *collector_get_result(const Collector *collector);
