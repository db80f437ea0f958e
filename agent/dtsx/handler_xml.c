#include "agent/dtsx/handler_xml.h"

#include "agent/base/text.h"

/* A description outlives a save in Visual Studio, where a comment or an attribute of ours would
 * not. Packages keep these words, so --remove must always understand them. */
#define MARK "Added by etlrelay instrument"
#define MARK_MADE_LIST ", with its list"
#define MARK_OPENED ", to an empty element"
#define MARK_CONNECTION ". Logs through "

/* The numbers are OLE DB's DBTYPE and ADO.NET's DbType. */
static const int TEXT[] = {[DRIVER_OLE_DB] = 130, [DRIVER_ADO_NET] = 16};
static const int INT32[] = {[DRIVER_OLE_DB] = 3, [DRIVER_ADO_NET] = 11};
static const int INT64[] = {[DRIVER_OLE_DB] = 20, [DRIVER_ADO_NET] = 12};

typedef struct {
    const char *variable, *parameter;
    const int *type;
} Binding;

/* In the order of on_event's parameters. The event's name stands third, as a literal. */
static const Binding BINDINGS[] = {
    {"ExecutionInstanceGUID", "@execution_id", TEXT},
    {"PackageName", "@package", TEXT},
    {"SourceName", "@task", TEXT},
    {"SourceID", "@source_id", TEXT},
    {"PackageID", "@package_id", TEXT},
    {"UserName", "@user_name", TEXT},
    {"MachineName", "@machine", TEXT},
    {"VersionBuild", "@version_build", INT32},
    {"ServerExecutionID", "@server_execution_id", INT64},
    {"ErrorCode", "@code", INT32},
    {"ErrorDescription", "@message", TEXT},
};
enum { EVENT_POSITION = 2, ERROR_BINDINGS = 2 };

/* The last argument. Tasks that 0.3.0 added end before it. It is bound as a number, since
 * Babelfish does not convert a bit argument to the parameter's nvarchar. */
static const Binding INTERACTIVE_BINDING = {"InteractiveMode", "@is_interactive", INT32};

/* In ASCII, which every encoding of a package can hold. */
static char *escape(const char *text)
{
    GString *out = g_string_new(NULL);
    for (; *text; text = g_utf8_next_char(text))
        if (g_ascii_isprint(*text) && !strchr("<>&\":", *text))
            g_string_append_c(out, *text);
        else
            g_string_append_printf(out, "&#x%X;", g_utf8_get_char(text));
    return g_string_free(out, FALSE);
}

static void append_lines(GString *out, int depth, const char *text)
{
    for (const char *end; (end = strchr(text, '\n')); text = end + 1)
        g_string_append_printf(out, "%*s%.*s\n", 2 * depth, "", (int)(end - text), text);
}

G_GNUC_PRINTF(4, 5)
static void put(GString *out, const Target *target, int depth, const char *format, ...)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autofree char *prefix = g_strconcat(target->prefix, ":", NULL);
    va_list arguments;
    va_start(arguments, format);
    g_string_vprintf(text, format, arguments);
    va_end(arguments);
    g_string_replace(text, "DTS:", prefix, 0);
    append_lines(out, depth, text->str);
}

/* Derived, not random, so that the same package always gives the same bytes. */
static char *new_id(const Target *target, const char *path, const char *part)
{
    g_autofree char *digest = text_digest(target->package_id, path, part, NULL);
    g_autofree char *hex = g_ascii_strup(digest, -1);
    return g_strdup_printf("{%.8s-%.4s-8%.3s-8%.3s-%.12s}", hex, hex + 8, hex + 13, hex + 17,
                           hex + 20);
}

static char *description(Room room)
{
    return g_strconcat(MARK, room & ROOM_MADE_LIST ? MARK_MADE_LIST : "",
                       room & ROOM_OPENED ? MARK_OPENED : "", NULL);
}

static void open_handler(GString *out, const Target *target, int depth, const char *owner,
                         const char *event, const char *mark, bool propagate)
{
    g_autofree char *path = g_strdup_printf("%s.EventHandlers[%s]", owner, event);
    g_autofree char *id = new_id(target, path, "");
    g_autofree char *variable_id = new_id(target, path, "Propagate");
    put(out, target, depth,
        "<DTS:EventHandler\n"
        "  DTS:refId=\"%s\"\n"
        "  DTS:CreationName=\"%s\"\n"
        "  DTS:Description=\"%s\"\n"
        "  DTS:DTSID=\"%s\"\n"
        "  DTS:EventID=\"0\"\n"
        "  DTS:EventName=\"%s\"\n"
        "  DTS:LocaleID=\"-1\">\n"
        "  <DTS:Variables>\n"
        "    <DTS:Variable\n"
        "      DTS:CreationName=\"\"\n"
        "      DTS:Description=\"The propagate property of the event\"\n"
        "      DTS:DTSID=\"%s\"\n"
        "      DTS:IncludeInDebugDump=\"6789\"\n"
        "      DTS:Namespace=\"System\"\n"
        "      DTS:ObjectName=\"Propagate\">\n"
        "      <DTS:VariableValue\n"
        "        DTS:DataType=\"11\">%d</DTS:VariableValue>\n"
        "    </DTS:Variable>\n"
        "  </DTS:Variables>\n",
        path, event, mark, id, event, variable_id, propagate ? -1 : 0);
}

static bool has_error_variables(const char *event)
{
    return text_index(event, (const char *[]){"OnError", "OnWarning", nullptr}) >= 0;
}

/* Without INTERACTIVE_BINDING. */
static int count_bindings(const char *event)
{
    return (int)G_N_ELEMENTS(BINDINGS) - (has_error_variables(event) ? 0 : ERROR_BINDINGS);
}

static const char *get_marker(const Binding *binding, Driver driver)
{
    return driver == DRIVER_OLE_DB ? "?" : binding->parameter;
}

/* The whole statement of 0.3.0, which is the start of today's. */
static char *format_base_statement(Driver driver, const char *event)
{
    GString *statement = g_string_new("EXEC etlrelay.on_event");
    for (int i = 0; i < count_bindings(event); i++) {
        if (i == EVENT_POSITION)
            g_string_append_printf(statement, ", N'%s'", event);
        g_string_append_printf(statement, "%s %s", i ? "," : "", get_marker(&BINDINGS[i], driver));
    }
    return g_string_free(statement, FALSE);
}

static char *format_statement_suffix(Driver driver, const char *event)
{
    return g_strconcat(has_error_variables(event) ? ", " : ", NULL, NULL, ",
                       get_marker(&INTERACTIVE_BINDING, driver), nullptr);
}

/* `prefix` is that of the SQLTask namespace, with its colon. */
static void append_binding(GString *out, int depth, const char *prefix, const Binding *binding,
                           Driver driver, int index)
{
    g_autofree char *name =
        driver == DRIVER_OLE_DB ? g_strdup_printf("%d", index) : g_strdup(binding->parameter);
    g_autoptr(GString) xml = g_string_new(nullptr);
    g_string_printf(xml,
                    "<SQLTask:ParameterBinding\n"
                    "  SQLTask:ParameterName=\"%s\"\n"
                    "  SQLTask:DtsVariableName=\"System::%s\"\n"
                    "  SQLTask:ParameterDirection=\"Input\"\n"
                    "  SQLTask:DataType=\"%d\"\n"
                    "  SQLTask:ParameterSize=\"-1\" />\n",
                    name, binding->variable, binding->type[driver]);
    g_string_replace(xml, "SQLTask:", prefix, 0);
    append_lines(out, depth, xml->str);
}

static void put_call(GString *out, const Target *target, int depth, const char *event)
{
    const Driver driver = target->connection->driver;
    const int binding_count = count_bindings(event);
    g_autofree char *connection_id = escape(target->connection->id);
    g_autofree char *statement = format_base_statement(driver, event);
    g_autofree char *suffix = format_statement_suffix(driver, event);
    put(out, target, depth,
        "<SQLTask:SqlTaskData\n"
        "  SQLTask:Connection=\"%s\"\n"
        "  SQLTask:TimeOut=\"30\"\n"
        "  SQLTask:SqlStatementSource=\"%s%s\""
        " xmlns:SQLTask=\"www.microsoft.com/sqlserver/dts/tasks/sqltask\">\n",
        connection_id, statement, suffix);
    for (int i = 0; i <= binding_count; i++)
        append_binding(out, depth + 1,
                       "SQLTask:", i < binding_count ? &BINDINGS[i] : &INTERACTIVE_BINDING, driver,
                       i);
    put(out, target, depth, "</SQLTask:SqlTaskData>\n");
}

bool handler_xml_upgrade_call(Splices *splices, const Document *package, const Element *call,
                              const char *event)
{
    if (element_child_with(call, "ParameterBinding", "DtsVariableName", "System::InteractiveMode"))
        return true;
    const char *statement = element_value(call, "SqlStatementSource");
    if (!statement)
        return false;
    const Driver driver = strchr(statement, '?') ? DRIVER_OLE_DB : DRIVER_ADO_NET;
    g_autofree char *base_statement = format_base_statement(driver, event);
    int binding_count = 0;
    for (const Element *child = element_first(call); child; child = child->next)
        binding_count += strcmp(child->name, "ParameterBinding") == 0;
    AttributeSpan span;
    if (strcmp(statement, base_statement) != 0 || binding_count != count_bindings(event) ||
        !document_find_attribute(package, call, "SqlStatementSource", &span))
        return false;

    g_autofree char *suffix = format_statement_suffix(driver, event);
    g_autofree char *prefix = g_strndup(package->text->str + span.start, span.prefix_length);
    g_autoptr(GString) binding = g_string_new(nullptr);
    append_binding(binding, 0, prefix, &INTERACTIVE_BINDING, driver, binding_count);
    splices_insert_text(splices, span.value_end, suffix);
    splices_insert(splices, call, nullptr, binding->str);
    return true;
}

/* Only the task is forced to succeed: on the handler, that would hide other tasks' failures. */
static void put_task(GString *out, const Target *target, int depth, const char *event, Room room)
{
    g_autofree char *name = handler_xml_task_name(event);
    g_autofree char *path = g_strdup_printf("Package.EventHandlers[%s]\\%s", event, name);
    g_autofree char *id = new_id(target, path, "");
    g_autofree char *mark = description(room);
    g_autofree char *connection = escape(target->connection->name);
    put(out, target, depth,
        "<DTS:Executable\n"
        "  DTS:refId=\"%s\"\n"
        "  DTS:CreationName=\"%s\"\n"
        "  DTS:DelayValidation=\"True\"\n"
        "  DTS:Description=\"%s" MARK_CONNECTION "%s\"\n"
        "  DTS:DTSID=\"%s\"\n"
        "  DTS:ExecutableType=\"%s\"\n"
        "  DTS:ForceExecutionResult=\"0\"\n"
        "  DTS:LocaleID=\"-1\"\n"
        "  DTS:MaxErrorCount=\"0\"\n"
        "  DTS:ObjectName=\"%s\"\n"
        "  DTS:TransactionOption=\"0\">\n"
        "  <DTS:Variables />\n"
        "  <DTS:EventHandlers>\n",
        path, target->task_type, mark, connection, id, target->task_type, name);
    /* A forced result does not stop the task's errors from counting against the package. */
    open_handler(out, target, depth + 2, path, "OnError",
                 "Keeps an error in logging from reaching the package", false);
    put(out, target, depth,
        "      <DTS:Executables />\n"
        "    </DTS:EventHandler>\n"
        "  </DTS:EventHandlers>\n"
        "  <DTS:ObjectData>\n");
    put_call(out, target, depth + 2, event);
    put(out, target, depth, "  </DTS:ObjectData>\n</DTS:Executable>\n");
}

void handler_xml_task(GString *out, const Target *target, const char *event, Room room)
{
    put_task(out, target, 0, event, room);
}

void handler_xml_handler(GString *out, const Target *target, const char *event, Room room)
{
    g_autofree char *mark = description(room);
    open_handler(out, target, 0, "Package", event, mark, true);
    put(out, target, 1, "<DTS:Executables>\n");
    put_task(out, target, 2, event, 0);
    put(out, target, 0, "  </DTS:Executables>\n</DTS:EventHandler>\n");
}

void handler_xml_wrap(GString *out, const Target *target, const char *list)
{
    g_autofree char *children = g_strdup(out->str);
    g_string_truncate(out, 0);
    put(out, target, 0, "<DTS:%s>\n", list);
    append_lines(out, 1, children);
    put(out, target, 0, "</DTS:%s>\n", list);
}

char *handler_xml_task_name(const char *event)
{
    return g_strconcat("etlrelay ", event, NULL);
}

static bool skip(const char **text, const char *words)
{
    const bool found = *text && g_str_has_prefix(*text, words);
    if (found)
        *text += strlen(words);
    return found;
}

bool handler_xml_is_ours(const Element *element)
{
    const char *text = element_value(element, "Description");
    return skip(&text, MARK);
}

Room handler_xml_room(const Element *element)
{
    const char *text = element_value(element, "Description");
    if (!skip(&text, MARK))
        return 0;
    const Room room = skip(&text, MARK_MADE_LIST) ? ROOM_MADE_LIST : 0;
    return skip(&text, MARK_OPENED) ? room | ROOM_OPENED : room;
}

const char *handler_xml_connection_name(const Element *task)
{
    const char *name = strstr(element_value(task, "Description"), MARK_CONNECTION);
    return skip(&name, MARK_CONNECTION) ? name : "";
}
