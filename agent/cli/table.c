#include "agent/cli/table.h"

#include "agent/base/json.h"
#include "agent/base/os.h"
#include "agent/base/text.h"
#include "agent/cli/log.h"
#include "agent/cli/progress.h"

/* A longer cell pushes the rest of its own row, so that one long name does not stretch them all. */
enum { WIDEST_COLUMN = 48, GAP = 2 };

static const char *const COLOURS[] = {
    [TONE_GOOD] = "32", [TONE_WARNING] = "33", [TONE_BAD] = "1;31",
    [TONE_FAINT] = "2", [TONE_STRONG] = "1",
};

typedef struct {
    char *text;
    char *note;
    Tone tone;
    int width;
} Cell;

typedef struct {
    int width;
    bool to_right;
} Column;

struct Table {
    GArray *columns;
    GArray *cells; /* the headings first */
    bool has_headings;
};

static int display_width(const char *text)
{
    int width = 0;
    for (; *text; text = g_utf8_next_char(text)) {
        const gunichar character = g_utf8_get_char(text);
        width += g_unichar_iszerowidth(character) ? 0 : 1 + g_unichar_iswide(character);
    }
    return width;
}

static void clear_cell(gpointer data)
{
    Cell *cell = data;
    g_free(cell->text);
    g_free(cell->note);
}

Table *table_new(const char *first_heading, ...)
{
    Table *table = g_new0(Table, 1);
    table->columns = g_array_new(FALSE, FALSE, sizeof(Column));
    table->cells = g_array_new(FALSE, FALSE, sizeof(Cell));
    g_array_set_clear_func(table->cells, clear_cell);
    va_list headings;
    va_start(headings, first_heading);
    for (const char *heading = first_heading; heading; heading = va_arg(headings, const char *)) {
        const Column column = {.to_right = *heading == '>'};
        g_array_append_val(table->columns, column);
        table_text(table, TONE_STRONG, heading + column.to_right);
        table->has_headings |= heading[column.to_right] != '\0';
    }
    va_end(headings);
    return table;
}

void table_free(Table *table)
{
    g_array_unref(table->columns);
    g_array_unref(table->cells);
    g_free(table);
}

void table_text(Table *table, Tone tone, const char *text)
{
    Column *column =
        &g_array_index(table->columns, Column, table->cells->len % table->columns->len);
    Cell cell = {.text = log_safe_line(text ? text : "-"), .tone = text ? tone : TONE_FAINT};
    cell.width = display_width(cell.text);
    if (cell.width <= WIDEST_COLUMN)
        column->width = MAX(column->width, cell.width);
    g_array_append_val(table->cells, cell);
}

void table_take(Table *table, Tone tone, char *text)
{
    table_text(table, tone, text);
    g_free(text);
}

void table_count(Table *table, Tone tone, gint64 count)
{
    table_take(table, tone, count == NO_NUMBER ? NULL : text_of_count(count));
}

void table_note(Table *table, const char *text)
{
    if (!text)
        return;
    char **note = &g_array_index(table->cells, Cell, table->cells->len - 1).note;
    g_autofree char *line = log_safe_line(text);
    text_replace(note, *note ? g_strdup_printf("%s\n%*s%s", *note, GAP, "", line) : g_strdup(line));
}

static void put(int indent, Tone tone, const char *safe_text)
{
    const char *refusal = g_getenv("NO_COLOR");
    if (tone != TONE_PLAIN && !(refusal && *refusal) && os_is_terminal(stdout))
        printf("%*s\x1B[%sm%s\x1B[0m", indent, "", COLOURS[tone], safe_text);
    else
        printf("%*s%s", indent, "", safe_text);
}

static void print_row(const GArray *columns, const Cell *cells)
{
    int indent = 0;
    for (guint i = 0; i < columns->len; i++) {
        const Column *column = &g_array_index(columns, Column, i);
        const int spare = MAX(column->width - cells[i].width, 0);
        indent += column->to_right ? spare : 0;
        /* Padding waits for the next text, so that no line ends in spaces. */
        if (*cells[i].text) {
            put(indent, cells[i].tone, cells[i].text);
            indent = 0;
        }
        indent += GAP + (column->to_right ? 0 : spare);
    }
    putchar('\n');
    if (cells[columns->len - 1].note) {
        put(GAP, TONE_FAINT, cells[columns->len - 1].note);
        putchar('\n');
    }
}

bool table_is_empty(const Table *table)
{
    return table->cells->len == table->columns->len;
}

void table_print(const Table *table)
{
    const guint across = table->columns->len;
    if (table_is_empty(table))
        return;
    progress_clear();
    for (guint i = table->has_headings ? 0 : across; i + across <= table->cells->len; i += across)
        print_row(table->columns, &g_array_index(table->cells, Cell, i));
}

void table_print_line(Tone tone, const char *text)
{
    g_autofree char *line = log_safe_line(text);
    progress_clear();
    put(0, tone, line);
    putchar('\n');
}

void table_print_marked(Tone tone, const char *mark, const char *text)
{
    progress_clear();
    put(0, tone, mark);
    table_print_line(TONE_PLAIN, text);
}
