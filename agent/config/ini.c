#include "agent/config/ini.h"

#include "agent/base/text.h"

#include <string.h>

constexpr size_t MAX_LINE_BYTES = 8192;
constexpr size_t MAX_FILE_BYTES = 1 << 20;

static void entry_free(gpointer data)
{
    Entry *entry = data;
    g_free(entry->key);
    g_free(entry->value);
    g_free(entry);
}

static void section_free(gpointer data)
{
    Section *section = data;
    g_free(section->kind);
    g_free(section->name);
    g_ptr_array_unref(section->entries);
    g_hash_table_unref(section->values);
    g_free(section);
}

void ini_free(IniFile *file)
{
    g_free(file->path);
    g_ptr_array_unref(file->sections);
    g_string_free(file->faults, TRUE);
    g_free(file);
}

void ini_fault(IniFile *file, int line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_string_append_printf(file->faults, "%s:%d: ", file->path, line);
    g_string_append_vprintf(file->faults, format, arguments);
    g_string_append_c(file->faults, '\n');
    va_end(arguments);
}

Section *ini_add_section(IniFile *file, const char *kind, const char *name, int line)
{
    Section *section = g_new(Section, 1);
    *section = (Section){.file = file,
                         .kind = g_ascii_strdown(kind, -1),
                         .name = g_strdup(name),
                         .line = line,
                         .entries = g_ptr_array_new_with_free_func(entry_free),
                         .values = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free)};
    g_ptr_array_add(file->sections, section);
    return section;
}

void ini_add_entry(Section *section, const char *key, const char *value, int line)
{
    Entry *entry = g_new(Entry, 1);
    *entry = (Entry){.key = g_ascii_strdown(key, -1), .value = g_strdup(value), .line = line};
    g_ptr_array_add(section->entries, entry);
}

/* Parses "[kind]" or "[kind name]", and ignores what follows the bracket. */
[[nodiscard]] static bool parse_header(IniFile *file, const char *line, int line_number)
{
    const char *end = strchr(line, ']');
    if (!end)
        return false;
    g_autofree char *header = g_strstrip(g_strndup(line + 1, end - line - 1));
    g_auto(GStrv) tokens = g_strsplit_set(header, " \t", 2);
    if (!tokens[0])
        return false;
    ini_add_section(file, tokens[0], tokens[1] ? g_strstrip(tokens[1]) : nullptr, line_number);
    return true;
}

/* Parses "key = value" or "key: value". The value keeps its quotes and its trailing comment. */
[[nodiscard]] static bool parse_entry(IniFile *file, const char *line, int line_number)
{
    g_auto(GStrv) tokens = g_strsplit_set(line, "=:", 2);
    if (!tokens[1])
        return false;
    if (file->sections->len)
        ini_add_entry(file->sections->pdata[file->sections->len - 1], g_strstrip(tokens[0]),
                      g_strstrip(tokens[1]), line_number);
    else
        ini_fault(file, line_number,
                  "a setting stands before any section; put it under one, such as [relay]");
    return true;
}

static void parse_line(IniFile *file, const char *line, int line_number)
{
    if (strlen(line) > MAX_LINE_BYTES) {
        ini_fault(file, line_number, "the line is over %zu bytes long", MAX_LINE_BYTES);
        return;
    }
    if (!*line || *line == '#' || *line == ';')
        return;
    if (!(*line == '[' ? parse_header : parse_entry)(file, line, line_number))
        ini_fault(file, line_number, "expected [section] or key = value; start a comment with #");
}

/* Neither GKeyFile nor inih reports line numbers, repeated sections or any error but the first. */
static void parse_text(IniFile *file, const char *contents)
{
    g_autofree char *plain = text_plain(contents);
    g_auto(GStrv) lines = g_regex_split_simple("\r\n?|\n", plain, G_REGEX_RAW, 0);
    for (int index = 0; lines[index]; index++)
        parse_line(file, g_strstrip(lines[index]), index + 1);
}

IniFile *ini_read(const char *path)
{
    IniFile *file = g_new(IniFile, 1);
    *file = (IniFile){.path = g_strdup(path),
                      .sections = g_ptr_array_new_with_free_func(section_free),
                      .faults = g_string_new(NULL)};
    g_autofree char *contents = NULL;
    g_autoptr(GError) error = NULL;
    gsize length = 0;
    const char *valid_until = NULL;
    if (!g_file_get_contents(path, &contents, &length, &error)) {
        g_string_printf(file->faults, "%s; create it, or name another with -c\n", error->message);
    } else if (length > MAX_FILE_BYTES) {
        ini_fault(file, 1, "the file is over 1 MiB; is it the configuration?");
    } else if (!g_utf8_validate_len(contents, length, &valid_until)) {
        int line = 1;
        for (const char *at = contents; at < valid_until; at++)
            line += *at == '\n';
        ini_fault(file, line, "the text is not UTF-8; save the file as UTF-8");
    } else {
        parse_text(file, text_skip_bom(contents));
    }
    return file;
}
