/* SQL that the export and the yield share. ?1 is the server's name. */
#pragma once

#include "agent/config/components.h"

#define SERVER_LOAD_IDS "(SELECT id FROM loads WHERE server_key = casefold(?1))"

/* Each relay has its own connection and its own channels. */
#define SERVER_OUTAGE_IDS                                                                          \
    "(SELECT id FROM outages WHERE server_key = casefold(?1) AND component IN"                     \
    " ('" COMPONENT_AGENT "', '" COMPONENT_JOB_HISTORY "', '" COMPONENT_CATALOG "'))"

#define IS_SERVER_INCIDENT                                                                         \
    " (+load_id IN " SERVER_LOAD_IDS " OR outage_id IN " SERVER_OUTAGE_IDS ")"

/* An edit adds the summary to a message that has been delivered. */
#define UNDELIVERED_NOTIFICATION_IDS                                                               \
    "(SELECT notification_id FROM send_queue WHERE edited_message IS NULL"                         \
    " UNION ALL SELECT notification_id FROM deliveries WHERE result = 'parked')"
