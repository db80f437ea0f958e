/* Reads from the spool all that an evaluation needs, and stores what it decides. */
#pragma once

#include "agent/incidents/evaluation.h"
#include "agent/incidents/transaction.h"

typedef struct {
    Execution *execution;
    const GPtrArray *observations;
    RunSummary *summary; /* of the observations, which the evaluation takes; NULL to load it */
    bool is_standalone;  /* its server has one source, and no masters or jobs */
    bool may_wait;
} EvaluationRequest;

void evaluation_context_load(Evaluation *evaluation, Transaction *transaction,
                             const EvaluationRequest *request);

/* Adds what only an outcome needs: the baseline's verdict, a later success, inherited incidents. */
void evaluation_context_load_outcome(Evaluation *evaluation, Transaction *transaction);

/* Applies the plan, settles the receipts of its events, and stores the execution. */
void evaluation_context_save(Evaluation *evaluation, Transaction *transaction);

void evaluation_context_clear(Evaluation *evaluation);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Evaluation, evaluation_context_clear)
