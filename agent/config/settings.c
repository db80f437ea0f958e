#include "agent/config/settings.h"

#include "agent/base/fault.h"
#include "agent/base/text.h"
#include "agent/config/value.h"
#include "agent/masking/mask.h"

#include <string.h>

typedef enum { FORM_INLINE, FORM_FILE, FORM_ENV, FORM_NONE } Form;

static const char *const FORM_SUFFIXES[] = {"", "_file", "_env", NULL};

static Form form_of(const Entry *entry, const char *key)
{
    if (!g_str_has_prefix(entry->key, key))
        return FORM_NONE;
    const int form = text_index(entry->key + strlen(key), FORM_SUFFIXES);
    return form < 0 ? FORM_NONE : (Form)form;
}

static const Entry *find_entry(const Section *section, const char *key)
{
    for (guint i = 0; i < section->entries->len; i++)
        if (form_of(section->entries->pdata[i], key) != FORM_NONE)
            return section->entries->pdata[i];
    return NULL;
}

void section_fault(const Section *section, const char *key, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    const Entry *entry = key ? find_entry(section, key) : NULL;
    ini_fault(section->file, entry ? entry->line : section->line, "%s", message);
}

static const Setting *find_setting(const Setting *const *tables, const Entry *entry)
{
    for (; *tables; tables++)
        for (const Setting *setting = *tables; setting->key; setting++) {
            const Form form = form_of(entry, setting->key);
            if (form == FORM_INLINE || (form != FORM_NONE && setting->secret))
                return setting;
        }
    return NULL;
}

static bool fail_unknown_key(const Section *section, const Setting *const *tables, const char *key,
                             GError **error)
{
    g_autoptr(GPtrArray) keys = g_ptr_array_new_with_free_func(g_free);
    for (; *tables; tables++)
        for (const Setting *setting = *tables; setting->key; setting++)
            for (int form = 0; form < (setting->secret ? FORM_NONE : 1); form++)
                g_ptr_array_add(keys, g_strconcat(setting->key, FORM_SUFFIXES[form], NULL));
    g_ptr_array_add(keys, NULL);
    return fail(error, "unknown key '%s' in [%s]; did you mean '%s'?", key, section->kind,
                text_nearest(key, (const char *const *)keys->pdata));
}

static char *read_secret(const Section *section, Form form, const char *source, GError **error)
{
    if (form == FORM_ENV) {
        const char *secret = g_getenv(source);
        if (!secret || !*secret)
            fail(error, "the environment variable %s is not set; export it", source);
        return secret && *secret ? g_strdup(secret) : NULL;
    }
    g_autofree char *path = value_path(section->file->path, source);
    return value_from_file(path, error);
}

static void mask_if_readable(const Section *section, Form form, const char *source)
{
    g_autofree char *secret = read_secret(section, form, source, NULL);
    if (secret)
        mask_add_secret(secret);
}

static void store(Section *section, const Setting *setting, const char *value)
{
    const char *earlier = section_text(section, setting->key);
    g_hash_table_insert(section->values, (char *)setting->key,
                        earlier ? g_strconcat(earlier, "\n", value, NULL) : g_strdup(value));
}

static bool resolve_entry(Section *section, const Setting *const *tables, const Entry *entry,
                          bool need_secrets, GError **error)
{
    const Setting *setting = find_setting(tables, entry);
    if (!setting)
        return fail_unknown_key(section, tables, entry->key, error);
    const Entry *first = find_entry(section, setting->key);
    if (first != entry && setting->type != SETTING_REGEX)
        return fail(error, "%s is already set on line %d; keep one", setting->key, first->line);

    const Form form = form_of(entry, setting->key);
    const bool verbatim =
        form == FORM_INLINE && (setting->secret || setting->type == SETTING_REGEX);
    g_autofree char *text = value_unquote(entry->value, verbatim, error);
    if (!text)
        return false;
    if (!*text)
        return fail(error, "%s has no value; give it one, or remove the line", entry->key);
    if (!need_secrets && form != FORM_INLINE)
        mask_if_readable(section, form, text);
    if (!need_secrets && (form != FORM_INLINE || setting->type == SETTING_FILE))
        return true;
    if (form != FORM_INLINE)
        text_replace(&text, read_secret(section, form, text, error));
    g_autofree char *value = text ? value_check(setting, text, section->file->path, error) : NULL;
    if (!value)
        return false;
    if (setting->secret)
        mask_add_secret(value);
    store(section, setting, value);
    return true;
}

static void resolve_absent(Section *section, const Setting *setting)
{
    if (setting->required) {
        section_fault(section, NULL, "[%s] has no %s; add %s = …%s%s", section->kind, setting->key,
                      setting->key, setting->expects ? ", " : "",
                      setting->expects ? setting->expects : "");
    } else if (setting->fallback) {
        g_autofree char *value = value_check(setting, setting->fallback, section->file->path, NULL);
        store(section, setting, value);
    }
}

bool section_resolve(Section *section, const Setting *const *tables, bool need_secrets)
{
    const gsize faults_before = section->file->faults->len;
    for (guint i = 0; i < section->entries->len; i++) {
        const Entry *entry = section->entries->pdata[i];
        g_autoptr(GError) error = NULL;
        if (!resolve_entry(section, tables, entry, need_secrets, &error))
            ini_fault(section->file, entry->line, "%s", error->message);
    }
    for (; *tables; tables++)
        for (const Setting *setting = *tables; setting->key; setting++)
            if (!find_entry(section, setting->key))
                resolve_absent(section, setting);
    return section->file->faults->len == faults_before;
}

int section_choice(Section *section, const char *key, const char *const *choices,
                   const char *fallback)
{
    const Entry *entry = find_entry(section, key);
    g_autofree char *word = entry ? value_unquote(entry->value, false, NULL) : g_strdup(fallback);
    const int choice = word ? text_index(word, choices) : -1;
    if (choice >= 0)
        return choice;
    g_autofree char *all = g_strjoinv(", ", (char **)choices);
    if (word)
        section_fault(section, key, "unknown %s '%s'; did you mean '%s'? The choices: %s", key,
                      word, text_nearest(word, choices), all);
    else
        section_fault(section, key, "[%s] has no %s; add %s = one of %s", section->kind, key, key,
                      all);
    return -1;
}

const char *section_text(const Section *section, const char *key)
{
    return g_hash_table_lookup(section->values, key);
}

gint64 section_integer(const Section *section, const char *key)
{
    const char *text = section_text(section, key);
    return text ? g_ascii_strtoll(text, NULL, 10) : 0;
}

bool section_flag(const Section *section, const char *key)
{
    return section_integer(section, key) != 0;
}

GStrv section_list(const Section *section, const char *key)
{
    return text_items(section_text(section, key));
}
