/* Stored observations and their events. Every array is of Observation. */
#pragma once

#include "agent/events/observation.h"
#include "agent/store/spool.h"

/* For spool_get_state: the id of the last row of `events` that the service has correlated. */
#define STATE_EVENT_CURSOR "event cursor", "relay"

/* NULL if there is none. */
Observation *observation_store_get(Spool *spool, gint64 id);

/* In the order of their ids. */
GPtrArray *observation_store_list_of_execution(Spool *spool, gint64 execution_id);

/* The latest `limit` with this id in any letter case, on any server. */
GPtrArray *observation_store_list_by_external_id(Spool *spool, const char *external_id,
                                                 guint limit);

/* The latest of any source that have the event's server, package and id. */
GPtrArray *observation_store_list_generations(Spool *spool, const Event *event);

/* The first `limit` whose last event is at or after `since_ms`, and the last two before it. */
GPtrArray *observation_store_list_by_time(Spool *spool, gint64 name_hash, SeenBy source,
                                          gint64 since_ms, guint limit);

/* Some that have this id on this server, for correlation. With a `name_hash`, only those. */
GPtrArray *observation_store_list_by_id_on_server(Spool *spool, const char *server,
                                                  const char *external_id, gint64 name_hash);

/* The last few with this catalog id and name that began by `until_ms`. */
GPtrArray *observation_store_list_by_catalog_name(Spool *spool, const char *catalog_id,
                                                  gint64 name_hash, gint64 until_ms);

typedef struct {
    const char *catalog_id;
    SeenBy source;
    const char *server, *package_key; /* each may be NULL for any */
    gint64 from_ms, until_ms;         /* of their first events */
    gint64 limit;
    bool is_descending;
} CatalogQuery;

GPtrArray *observation_store_list_by_catalog_id(Spool *spool, const CatalogQuery *query);

/* Whether one of this name has events that the service has not read, from `since_ms` on. */
bool observation_store_has_unread(Spool *spool, gint64 name_hash, gint64 since_ms);

/* Those whose last event is in the `limit` rows after *cursor, which it advances. */
GPtrArray *observation_store_list_updated(Spool *spool, gint64 *cursor, guint limit);

/* The next free id of `observations` or of `events`. */
gint64 observation_store_get_next_id(Spool *spool);
gint64 observation_store_get_next_event_id(Spool *spool);

gint64 observation_store_get_cursor(Spool *spool);
void observation_store_set_cursor(Spool *spool, gint64 cursor);

void observation_store_save(Spool *spool, const Observation *observation, bool is_new);
void observation_store_set_execution(Spool *spool, Observation *observation, gint64 execution_id);

/* A bit (1 << SeenBy) for each source that has sent an event of the server. */
guint observation_store_get_server_sources(Spool *spool, const char *server);
void observation_store_add_server_sources(Spool *spool, const char *server, guint source_mask);

/* `bodies` has one stored event a line. */
void observation_store_append_events(Spool *spool, const Observation *observation,
                                     const char *bodies);

/* An array of Event in order of time. The error of each unreadable line is added to `errors`, an
 * array of text that may be NULL. */
GPtrArray *observation_store_read_events(Spool *spool, const Observation *observation,
                                         GPtrArray *errors);

/* The first `limit` ids (gint64) after `after_id`; and the lowest id, or 0 without any. */
GArray *observation_store_list_ids(Spool *spool, gint64 after_id, guint limit);
gint64 observation_store_get_first_id(Spool *spool);
