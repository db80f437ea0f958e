/* What the relay depends on, by the names under which the spool keeps their outages. */
#pragma once

/* The components of a server. That of a channel belongs to the relay's own name. */
#define COMPONENT_CONNECTION "connection"
#define COMPONENT_AGENT "SQL Server Agent"
#define COMPONENT_JOB_HISTORY "job history"
#define COMPONENT_CATALOG "SSIS catalog"
#define COMPONENT_CHANNEL_PREFIX "channel "

/* The `part` of the notification of a lost spool. */
#define COMPONENT_SPOOL "spool"
