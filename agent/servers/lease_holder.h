/* One relay's lease on one server, and the handover to and from other relays. */
#pragma once

#include "agent/store/spool.h"
#include "bridge/tds.h"

typedef struct LeaseHolder LeaseHolder;

/* The arguments must outlive the result. */
LeaseHolder *lease_holder_new(const Server *server, const char *relay_name, Spool *spool);
void lease_holder_free(LeaseHolder *holder);

const char *lease_holder_get_relay_id(const LeaseHolder *holder);

/* Acquires or renews the lease when that is due, and keeps the handover record current. Also fails
 * if another relay has the lease, and lease_holder_is_standby is then true. */
[[nodiscard]] bool lease_holder_maintain(LeaseHolder *holder, Tds *tds, bool is_new_connection,
                                         GError **error);
bool lease_holder_is_standby(const LeaseHolder *holder);

/* The handover record is being exported, so lease_holder_maintain should be called again soon. */
bool lease_holder_is_exporting(const LeaseHolder *holder);

/* Writes the handover record at once, if it has changed. */
[[nodiscard]] bool lease_holder_write_handover(LeaseHolder *holder, Tds *tds, GError **error);

/* True once after each takeover, which has replaced what the spool had on the server. */
bool lease_holder_consume_takeover(LeaseHolder *holder);

/* Writes the last handover record, and releases the lease or, for a reload, renews it. */
[[nodiscard]] bool lease_holder_finish(LeaseHolder *holder, Tds *tds, bool keeps_lease,
                                       GError **error);

/* The server is unreachable, and what the spool holds must not wait for it. */
void lease_holder_lift_fence(LeaseHolder *holder);

/* Whether the lease may have passed to another relay unnoticed, so that nothing may be sent for
 * the server. The only call that is safe from another thread. */
bool lease_holder_is_fenced(LeaseHolder *holder);
