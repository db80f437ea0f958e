/* A success can close an incident before every source has described it. These functions read what
 * shows that such a recovery must wait, or was wrong. */
#pragma once

#include "agent/incidents/evaluation.h"
#include "agent/incidents/transaction.h"

/* For a package. Sets is_recovery_refuted, or has the failure evaluated again. */
void recovery_check_identity(Evaluation *evaluation, Transaction *transaction);

/* For a package's success. Sets is_job_unread, and has a failure evaluated again to which the
 * success should not have been applied. */
void recovery_check_success(Evaluation *evaluation, Transaction *transaction);

/* For a package's failure. Sets invalid_recovery_reason, and clears a later_success that was
 * another job's. */
void recovery_check_failure(Evaluation *evaluation, Transaction *transaction);
