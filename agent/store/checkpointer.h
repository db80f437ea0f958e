/* Copies the write-ahead log into the database on a thread of its own, so that a burst's commits do
 * not wait for that. A commit is durable without it. */
#pragma once

#include <sqlite3.h>

typedef struct Checkpointer Checkpointer;

/* Replaces the automatic checkpoints of `db`. Free it before `db` is closed. */
Checkpointer *checkpointer_new(sqlite3 *db);
void checkpointer_free(Checkpointer *checkpointer);
