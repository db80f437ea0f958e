/* Finds the one useful sentence among the errors of a run. */
#pragma once

#include <glib.h>

typedef struct {
    const char *task; /* may be NULL */
    gint64 code;      /* 0 when unknown */
    const char *text; /* valid UTF-8, already masked */
} ErrorMessage;

/* How much a cause says, from least to most. */
typedef enum : guint8 {
    SPECIFICITY_NO_MESSAGE,
    SPECIFICITY_WRAPPER, /* only that something else has failed */
    SPECIFICITY_VAGUE,
    SPECIFICITY_UNCLASSIFIED,
    SPECIFICITY_SPECIFIC,
} Specificity;

typedef struct {
    Specificity specificity;
    char *cause; /* one line of at most 1,000 characters; never NULL */
    const char *category;
    char *task; /* these four are NULL when unknown */
    char *component;
    char *table;
    char *column;
    char *fingerprint; /* equal for the same failure on another day */
} Diagnosis;

/* Messages are in the order they were raised; count is at least 1. Thread-safe. */
Diagnosis *diagnose(const ErrorMessage *messages, gsize count);
void diagnosis_free(Diagnosis *diagnosis);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Diagnosis, diagnosis_free)
