#include "agent/masking/mask_configured.h"

#include "agent/masking/mask.h"

enum { MIN_SECRET_LENGTH = 4, MIN_UNMISTAKABLE_LENGTH = 12, MAX_PLAIN_NUMBER_LENGTH = 7 };

typedef struct {
    char *text;
    Pattern *setting; /* where it counts as the secret; NULL for everywhere */
} Secret;

typedef struct {
    char *regex;
    Pattern *pattern;
    bool is_in_use;
} UserPattern;

static GRWLock lists_lock;
static GSList *secrets;
static GSList *user_patterns;

static void hide_secret(Sheet *sheet, const Secret *secret)
{
    const char *text = sheet->text.start;
    const char *found = strstr(text, secret->text);
    if (found && secret->setting) {
        sheet_hide_all_matches(sheet, secret->setting);
        return;
    }
    for (gsize length = strlen(secret->text); found; found = strstr(found + length, secret->text))
        sheet_hide(sheet, found - text, found - text + length);
}

void mask_hide_configured(Sheet *sheet)
{
    g_rw_lock_reader_lock(&lists_lock);
    for (const GSList *item = secrets; item; item = item->next)
        hide_secret(sheet, item->data);
    for (const GSList *item = user_patterns; item; item = item->next)
        if (((UserPattern *)item->data)->is_in_use)
            sheet_hide_all_matches(sheet, ((UserPattern *)item->data)->pattern);
    g_rw_lock_reader_unlock(&lists_lock);
}

static bool could_be_a_name_or_number(const char *secret)
{
    gsize digits = strspn(secret, "0123456789");
    if (!secret[digits])
        return digits <= MAX_PLAIN_NUMBER_LENGTH;
    for (const char *at = secret; *at; at = g_utf8_next_char(at))
        if (*at != '_' && !g_unichar_isalpha(g_utf8_get_char(at)))
            return false;
    return true;
}

/* A short secret counts only as a whole word, and one such as "sales" only after "password". */
static Pattern *setting_for(const char *secret)
{
    if (g_utf8_strlen(secret, -1) >= MIN_UNMISTAKABLE_LENGTH)
        return NULL;
    const char *before = could_be_a_name_or_number(secret)
                             ? "(?i:pass(?:word)?|pwd|secret|token)(?: is| was)?\\W{1,4}\\K"
                             : "(?<![A-Za-z0-9_])";
    g_autofree char *escaped = g_regex_escape_string(secret, -1);
    g_autofree char *regex = g_strconcat(before, escaped, "(?![A-Za-z0-9_])", NULL);
    return pattern_new_metered(regex, NULL);
}

static void add_spelling(const char *text)
{
    for (const GSList *item = secrets; item; item = item->next)
        if (strcmp(((const Secret *)item->data)->text, text) == 0)
            return;
    Secret *secret = g_new(Secret, 1);
    *secret = (Secret){g_strdup(text), setting_for(text)};
    secrets = g_slist_prepend(secrets, secret);
}

void mask_add_secret(const char *secret)
{
    g_autofree char *valid = g_utf8_make_valid(secret ? secret : "", -1);
    if (g_utf8_strlen(valid, -1) < MIN_SECRET_LENGTH)
        return;
    g_autofree char *in_url = g_uri_escape_string(valid, NULL, FALSE);
    g_autofree char *in_json = g_strescape(valid, NULL);
    g_autoptr(GRWLockWriterLocker) locker G_GNUC_UNUSED = g_rw_lock_writer_locker_new(&lists_lock);
    add_spelling(valid);
    add_spelling(in_url);
    add_spelling(in_json);
}

bool mask_add_pattern(const char *regex, GError **error)
{
    g_autoptr(GRWLockWriterLocker) locker G_GNUC_UNUSED = g_rw_lock_writer_locker_new(&lists_lock);
    for (const GSList *item = user_patterns; item; item = item->next)
        if (strcmp(((UserPattern *)item->data)->regex, regex) == 0)
            return ((UserPattern *)item->data)->is_in_use = true;
    Pattern *pattern = pattern_new_metered(regex, error);
    if (!pattern)
        return false;
    UserPattern *added = g_new(UserPattern, 1);
    *added = (UserPattern){g_strdup(regex), pattern, true};
    user_patterns = g_slist_prepend(user_patterns, added);
    return true;
}

void mask_keep_patterns(const char *const *regexes)
{
    g_autoptr(GRWLockWriterLocker) locker G_GNUC_UNUSED = g_rw_lock_writer_locker_new(&lists_lock);
    for (const GSList *item = user_patterns; item; item = item->next) {
        UserPattern *each = item->data;
        each->is_in_use = g_strv_contains(regexes, each->regex);
    }
}
