#include "agent/summary/model.h"

#include "agent/masking/mask.h"
#include "agent/summary/prompt.h"
#include "agent/summary/vet.h"

/* The build defines SUMMARY_PROVIDERS as EACH(name) for every file in providers/. */
#define EACH(name) extern const Provider name##_provider;
SUMMARY_PROVIDERS
#undef EACH
#define EACH(name) &name##_provider,
static const Provider *const PROVIDERS[] = {SUMMARY_PROVIDERS NULL};

static const Setting COMMON_SETTINGS[] = {
    {"provider", .fallback = "gemini"},
    {"language", .fallback = "English", .pattern = "^[\\p{L}\\p{M} ()_-]{2,40}$",
     .expects = "the name of a language, such as English or Bahasa Indonesia"},
    {"wait", SETTING_DURATION, .fallback = "5s", .most = 60000},
    {"temperature", SETTING_DECIMAL, .most = 2},
    {"top_p", SETTING_DECIMAL, .most = 1},
    {"ca_file", .type = SETTING_FILE},
    {0},
};

static const struct {
    Tuning tuning;
    const char *name;
    const char *pattern; /* in a refusal */
} TUNINGS[] = {
    {TUNING_TEMPERATURE, "temperature", "temperature|sampling"},
    {TUNING_TOP_P, "top_p", "top[_ ]?p|sampling"},
    {TUNING_THINKING, "the thinking level", "thinking"},
    {TUNING_LENGTH, "max_tokens", "max_(new_)?tokens|context length"},
};

static void read_language(Model *model)
{
    const char *name = section_text(model->section, "language");
    if (g_regex_match_simple("^(id([_-]id)?|bahasa)$|indonesia", name, G_REGEX_CASELESS, 0)) {
        model->language = LANGUAGE_INDONESIAN;
        name = "Bahasa Indonesia";
    } else if (g_regex_match_simple("^(en([_-]..)?|english)$", name, G_REGEX_CASELESS, 0)) {
        name = "English";
    }
    model->instructions = prompt_instructions(name);
}

Model *model_new(Section *section, bool for_asking)
{
    const char *names[G_N_ELEMENTS(PROVIDERS) + 1] = {0};
    for (gsize i = 0; i < G_N_ELEMENTS(PROVIDERS); i++)
        names[i] = PROVIDERS[i] ? PROVIDERS[i]->name : "none";
    const int choice = section_choice(section, "provider", names, COMMON_SETTINGS[0].fallback);
    if (choice < 0)
        return NULL;
    const Provider *provider = PROVIDERS[choice];
    const Setting *tables[] = {COMMON_SETTINGS, provider ? provider->settings : NULL, NULL};
    if (!section_resolve(section, tables, for_asking))
        return NULL;
    Model *model = g_new(Model, 1);
    *model = (Model){
        .provider = provider, .section = section, .wait_ms = section_integer(section, "wait")};
    read_language(model);
    return model;
}

void model_free(Model *model)
{
    g_free(model->instructions);
    g_free(model);
}

Question *question_ask(Model *model, Http *http, const Notification *failure)
{
    Question *question = g_new(Question, 1);
    *question = (Question){
        .model = model, .http = http, .prompt = prompt_for(failure), .left_out = model->refused};
    model->provider->ask(question);
    return question;
}

void question_free(Question *question)
{
    g_free(question->prompt);
    g_free(question->text);
    g_free(question);
}

void question_post(Question *question, const char *url, const char *key_header, const cJSON *body,
                   HttpDone done)
{
    g_autofree char *text = cJSON_PrintUnformatted(body);
    const HttpRequest request = {.url = url,
                                 .body = text,
                                 .headers = {HTTP_JSON, key_header},
                                 .secret = section_text(question->model->section, "api_key"),
                                 .timeout_s = question->model->provider->timeout_s,
                                 .ca_file = section_text(question->model->section, "ca_file")};
    http_start(question->http, &request, done, question);
}

bool question_takes(Question *question, Tuning tuning)
{
    question->sent |= tuning & ~question->left_out;
    return question->sent & tuning;
}

void question_add_sampling(Question *question, cJSON *to, const char *top_p_name)
{
    const char *temperature = section_text(question->model->section, "temperature");
    const char *top_p = section_text(question->model->section, "top_p");
    if (temperature && question_takes(question, TUNING_TEMPERATURE))
        cJSON_AddNumberToObject(to, "temperature", g_ascii_strtod(temperature, NULL));
    if (top_p && question_takes(question, TUNING_TOP_P))
        cJSON_AddNumberToObject(to, top_p_name, g_ascii_strtod(top_p, NULL));
}

static bool says(const HttpReply *reply, const char *pattern)
{
    return g_regex_match_simple(pattern, reply->body, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static Tuning tuning_to_blame(const Question *question, const HttpReply *reply)
{
    if (reply->status != 400 && reply->status != 422)
        return 0;
    Tuning named = 0;
    for (gsize i = 0; i < G_N_ELEMENTS(TUNINGS); i++)
        if (says(reply, TUNINGS[i].pattern))
            named |= TUNINGS[i].tuning & question->sent;
    if (named || !says(reply, "invalid argument"))
        return named;
    /* Google often names nothing. Sampling is the likelier, as it is being withdrawn. */
    const Tuning sampling = question->sent & (TUNING_TEMPERATURE | TUNING_TOP_P);
    return sampling ? sampling : question->sent;
}

static void learn_refusals(const Question *question)
{
    for (gsize i = 0; i < G_N_ELEMENTS(TUNINGS); i++)
        if (TUNINGS[i].tuning & question->left_out & ~question->model->refused)
            g_warning("summary: the model refused a request with %s, which is now left out",
                      TUNINGS[i].name);
    question->model->refused |= question->left_out;
}

bool question_handle_common(Question *question, const HttpReply *reply)
{
    const Tuning blamed = tuning_to_blame(question, reply);
    question->wait_ms = reply->retry_after_ms;
    if (blamed) {
        question->left_out |= blamed;
        question->sent = 0;
        question->model->provider->ask(question);
    } else if (http_worth_retrying(reply) && reply->status != 429) {
        question_fail(question, ANSWER_RETRY, "%s", reply->problem);
    } else if (http_missed_api(reply) && reply->status != 429) {
        question_fail(question, http_succeeded(reply) ? ANSWER_RETRY : ANSWER_BROKEN,
                      "%s (" HTTP_MISSED_ADVICE ")", reply->problem);
    } else {
        if (http_succeeded(reply))
            learn_refusals(question);
        return false;
    }
    return true;
}

void question_fail(Question *question, Answer answer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *problem = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    question->answer = answer;
    question->text = g_utf8_make_valid(problem, -1);
}

void question_answer(Question *question, const char *text)
{
    g_autofree char *tidy = vet_tidy(text);
    const char *flaw = vet_flaw(tidy, question->prompt);
    if (flaw) {
        question_fail(question, ANSWER_USELESS, "the reply %s", flaw);
        return;
    }
    question->answer = ANSWER_WRITTEN;
    question->text = mask_text(tidy, MASK_CREDENTIALS);
}
