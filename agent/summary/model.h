/* A language model that summarises failures. To add a provider, put NAME.c in providers/ and
 * define NAME_provider in it. */
#pragma once

#include "agent/config/settings.h"
#include "agent/diagnosis/explanation.h"
#include "agent/http/http.h"
#include "agent/notifications/notification.h"

typedef struct Model Model;

typedef enum {
    ANSWER_AWAITED,
    ANSWER_WRITTEN,
    ANSWER_USELESS,  /* cut off, blocked, empty or untrue: asking again is not worth it */
    ANSWER_RETRY,    /* may work in a moment */
    ANSWER_NO_QUOTA, /* no call will work for wait_ms */
    ANSWER_BROKEN,   /* no call will work until someone changes something */
} Answer;

/* The parts of a request that some models refuse, and that a summary can do without. */
typedef enum {
    TUNING_TEMPERATURE = 1 << 0,
    TUNING_TOP_P = 1 << 1,
    TUNING_THINKING = 1 << 2,
    TUNING_LENGTH = 1 << 3,
} Tuning;

typedef struct {
    Model *model;
    Http *http;
    char *prompt;
    Tuning sent;
    Tuning left_out;

    Answer answer;
    char *text; /* the summary, or else the problem */
    gint64 wait_ms;
} Question;

typedef struct {
    const char *name;
    const Setting *settings;
    long timeout_s; /* 0 for the usual */

    /* Ends in question_answer or question_fail. */
    void (*ask)(Question *question);
} Provider;

struct Model {
    const Provider *provider; /* NULL for provider = none */
    const Section *section;
    Language language; /* of the built-in explanations */
    char *instructions;
    gint64 wait_ms;
    Tuning refused; /* learnt when a request worked without it */
};

/* NULL if the section has faults. Without `for_asking`, secrets may be missing. */
Model *model_new(Section *section, bool for_asking);
void model_free(Model *model);

/* `failure` is a failed notification, masked for the model. The answer comes in a later http_wait.
 */
Question *question_ask(Model *model, Http *http, const Notification *failure);
void question_free(Question *question);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Question, question_free)

/* For providers. question_answer checks the text before it counts as written. */
void question_post(Question *question, const char *url, const char *key_header, const cJSON *body,
                   HttpDone done);
void question_add_sampling(Question *question, cJSON *to, const char *top_p_name);
void question_answer(Question *question, const char *text);
void question_fail(Question *question, Answer answer, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Whether to put this in the request; if so, it counts as sent. */
bool question_takes(Question *question, Tuning tuning);

/* Deals with what all providers share: refused tuning, an outage, a reply from something else.
 * Returns false if the reply is the provider's to read. */
bool question_handle_common(Question *question, const HttpReply *reply);
