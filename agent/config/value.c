#include "agent/config/value.h"

#include "agent/base/clock.h"
#include "agent/base/fault.h"
#include "agent/base/text.h"
#include "agent/config/pattern_list.h"

#include <string.h>

/* Of two spellings, messages use the later. */
static const char *const UNITS[] = {"ms", "", "s", "m", "min", "h", "d", NULL};
static const gint64 UNIT_MS[] = {1, SECOND_MS, SECOND_MS, MINUTE_MS, MINUTE_MS, HOUR_MS, DAY_MS};

static bool starts_comment(const char *text)
{
    return *text == '#' || *text == ';';
}

char *value_unquote(const char *raw, bool verbatim, GError **error)
{
    const char *closing = *raw == '"' || *raw == '\'' ? strrchr(raw + 1, *raw) : NULL;
    if (closing) {
        const char *rest = closing + 1 + strspn(closing + 1, " \t");
        if (!*rest || (starts_comment(rest) && rest > closing + 1))
            return g_strndup(raw + 1, closing - raw - 1);
    }
    for (const char *at = raw; *at; at++) {
        if (!g_ascii_isspace(*at) || !starts_comment(at + 1))
            continue;
        if (!verbatim)
            return g_strchomp(g_strndup(raw, at - raw));
        fail(error, "is the text from '%c' on a comment? Put the value in double quotes", at[1]);
        return NULL;
    }
    return g_strdup(raw);
}

char *value_path(const char *config_path, const char *path)
{
    g_autofree char *absolute_config = g_canonicalize_filename(config_path, NULL);
    g_autofree char *folder = g_path_get_dirname(absolute_config);
    if (g_str_has_prefix(path, "~/"))
        return g_build_filename(g_get_home_dir(), path + 2, NULL);
    return g_canonicalize_filename(path, folder);
}

char *value_from_file(const char *path, GError **error)
{
    g_autofree char *contents = NULL;
    gsize length = 0;
    if (!g_file_get_contents(path, &contents, &length, error))
        return NULL;
    if (!g_utf8_validate_len(contents, length, NULL)) {
        fail(error, "%s is not UTF-8; save it as UTF-8", path);
        return NULL;
    }
    while (length && strchr("\r\n", contents[length - 1]))
        contents[--length] = '\0';
    const char *text = text_skip_bom(contents);
    if (!*text)
        fail(error, "%s is empty; put the secret in it", path);
    return *text ? g_strdup(text) : NULL;
}

static char *check_flag(const char *text)
{
    static const char *const WORDS[] = {"no", "yes", "false", "true", "off", "on", "0", "1", NULL};
    const int index = text_index(text, WORDS);
    return index < 0 ? NULL : g_strdup(index % 2 ? "1" : "0");
}

static char *check_integer(const Setting *setting, const char *text)
{
    const bool valid = g_ascii_string_to_signed(text, 10, (gint64)setting->least,
                                                (gint64)setting->most, NULL, NULL);
    return valid ? g_strdup(text) : NULL;
}

static bool in_range(const Setting *setting, double number)
{
    return number >= setting->least && number <= setting->most;
}

static char *check_decimal(const Setting *setting, const char *text)
{
    char *rest = NULL;
    const double number = g_ascii_strtod(text, &rest);
    return !*rest && in_range(setting, number) ? g_strdup(text) : NULL;
}

static char *check_duration(const Setting *setting, const char *text)
{
    char *rest = NULL;
    const double number = g_ascii_strtod(text, &rest);
    const int unit = text_index(rest + strspn(rest, " "), UNITS);
    if (rest == text || unit < 0 || !in_range(setting, number * (double)UNIT_MS[unit]))
        return NULL;
    return g_strdup_printf("%.0f", number * (double)UNIT_MS[unit]);
}

static char *check_url(const char *text)
{
    g_autoptr(GUri) uri = g_uri_parse(text, G_URI_FLAGS_ENCODED, NULL);
    const bool valid = uri && g_uri_get_host(uri) && *g_uri_get_host(uri) &&
                       g_regex_match_simple("^https?://\\S+$", text, G_REGEX_CASELESS, 0);
    return valid ? g_strdup(text) : NULL;
}

static char *check_file(const char *config_path, const char *text, GError **error)
{
    g_autofree char *path = value_path(config_path, text);
    g_autoptr(GMappedFile) readable = g_mapped_file_new(path, FALSE, error);
    return readable ? g_steal_pointer(&path) : NULL;
}

static char *check_regex(const char *text, GError **error)
{
    g_autoptr(GRegex) regex = g_regex_new(text, 0, 0, error);
    return regex ? g_strdup(text) : NULL;
}

static char *check_patterns(const Setting *setting, const char *text, GError **error)
{
    g_auto(GStrv) items = text_items(text);
    for (char **item = items; *item; item++)
        if (g_strcmp0(pattern_get_excluded(*item), "") == 0) {
            fail(error, "%s has a ! without a pattern; write the pattern to exclude, as in !Dev*",
                 setting->key);
            return NULL;
        }
    return g_strdup(text);
}

/* In the largest unit that divides it. */
static char *describe_duration(gint64 span_ms)
{
    gsize unit = G_N_ELEMENTS(UNIT_MS) - 1;
    while (span_ms % UNIT_MS[unit])
        unit--;
    return g_strdup_printf("%" G_GINT64_FORMAT "%s", span_ms / UNIT_MS[unit],
                           span_ms ? UNITS[unit] : "");
}

static char *describe(const Setting *setting)
{
    if (setting->type == SETTING_FLAG)
        return g_strdup("yes or no");
    if (setting->type == SETTING_URL)
        return g_strdup("an address that starts with https:// or http://");
    if (setting->type == SETTING_INTEGER || setting->type == SETTING_DECIMAL)
        return g_strdup_printf("a %snumber from %.10g to %.10g",
                               setting->type == SETTING_INTEGER ? "whole " : "", setting->least,
                               setting->most);
    if (setting->type != SETTING_DURATION)
        return g_strdup(setting->expects);
    g_autofree char *least = describe_duration((gint64)setting->least);
    g_autofree char *most = describe_duration((gint64)setting->most);
    return g_strdup_printf("a time from %s to %s, with the unit ms, s, min, h or d", least, most);
}

char *value_check(const Setting *setting, const char *text, const char *config_path, GError **error)
{
    char *value = NULL;
    switch (setting->type) {
    case SETTING_PATH:
        return value_path(config_path, text);
    case SETTING_FILE:
        return check_file(config_path, text, error);
    case SETTING_URL:
        value = check_url(text);
        break;
    case SETTING_FLAG:
        value = check_flag(text);
        break;
    case SETTING_INTEGER:
        value = check_integer(setting, text);
        break;
    case SETTING_DECIMAL:
        value = check_decimal(setting, text);
        break;
    case SETTING_DURATION:
        value = check_duration(setting, text);
        break;
    case SETTING_REGEX:
        return check_regex(text, error);
    case SETTING_PATTERNS:
        return check_patterns(setting, text, error);
    case SETTING_TEXT:
        if (!setting->pattern ||
            g_regex_match_simple(setting->pattern, text, G_REGEX_DOLLAR_ENDONLY, 0))
            value = g_strdup(text);
    }
    if (!value) {
        g_autofree char *expected = describe(setting);
        fail(error, "%s must be %s", setting->key, expected);
    }
    return value;
}
