/* The workers of earlier settings, after a reload. Each finishes its call here while the new ones
 * run, so that no reply is lost and a dead server or channel blocks no other. */
#pragma once

#include "agent/service/workers.h"

typedef struct RetiringWorkers RetiringWorkers;

RetiringWorkers *retiring_workers_new(void);

/* Ends the process if a server worker is still in a call at the deadline. */
void retiring_workers_free(RetiringWorkers *retiring, gint64 deadline_ms);

/* Takes ownership of `workers`, and stops them. A server that `next_settings` has too keeps its
 * lease. */
void retiring_workers_add(RetiringWorkers *retiring, Workers *workers,
                          const Settings *next_settings);

/* Call before each plan of the current workers. Returns whether any retiring ones are left. */
bool retiring_workers_poll(RetiringWorkers *retiring, const Workers *current);

bool retiring_workers_are_sending(const RetiringWorkers *retiring);
