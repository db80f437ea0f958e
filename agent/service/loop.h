/* Decides which task runs next, and how long to wait in between. */
#pragma once

#include "agent/service/lifecycle.h"
#include "agent/service/tasks.h"

/* Returns on a stop, on a reload, or when the spool is lost. */
void loop_run_service(Tasks *tasks, Workers *workers, Lifecycle *lifecycle);

/* Returns when nothing more can be done without waiting on the wall clock. */
[[nodiscard]] bool loop_run_once(Tasks *tasks, Workers *workers, GError **error);

/* After a stop: a send whose reply is not recorded would be repeated by the next process. */
void loop_finish_sends(Tasks *tasks, Workers *workers);
