/* One message that stands for many notifications with the same storm key. */
#pragma once

#include "agent/notifications/notification.h"

typedef struct {
    char *text;
    guint count;
} DigestName;

/* The loads with one status and one cause pattern. The last group may have only names. */
typedef struct {
    char *key;
    char *verb;
    char *cause; /* of the first */
    bool cause_varies;
    GPtrArray *names; /* of DigestName */
    GHashTable *names_by_text;
} DigestGroup;

struct Digest {
    guint notification_count;
    GPtrArray *groups; /* of DigestGroup */
};

void digest_free(Digest *digest);

/* How much of a channel's digest_room the notifications so far take. Start with all zero. */
typedef struct {
    gsize names_length, servers_length;
    const char *first_server;
    bool servers_differ;
} DigestSize;

/* Counts one more notification, which must outlive `size`, and returns the total. */
gsize digest_size_add(DigestSize *size, const Notification *notification);

/* From an array of two or more Notification that are prepared for the channel. The same
 * notifications give the same id. */
Notification *digest_build(const GPtrArray *notifications);

/* A failure's cause without the names and numbers in it; NULL if it has no cause. */
char *digest_get_cause_pattern(const Notification *notification);

/* Whether its title says what its kind does not, as for a manual resolution. A digest then lists
 * the titles. */
bool digest_lists_title(const Notification *notification);
