#include "agent/dtsx/package.h"

#include "agent/base/fault.h"
#include "agent/base/text.h"
#include "agent/dtsx/handler_xml.h"
#include "agent/dtsx/splice.h"

#define DTS_NAMESPACE "www.microsoft.com/SqlServer/Dts"

/* OnWarning is optional, and last. */
static const char *const EVENTS[] = {"OnError", "OnPostExecute", "OnPreExecute", "OnTaskFailed",
                                     "OnWarning"};

static const char *const FORMATS[] = {"6", "8", NULL};
static const char *const TASK_TYPES[] = {
    ("Microsoft.SqlServer.Dts.Tasks.ExecuteSQLTask.ExecuteSQLTask, Microsoft.SqlServer.SQLTask, "
     "Version=11.0.0.0, Culture=neutral, PublicKeyToken=89845dcd8080cc91"),
    "Microsoft.ExecuteSQLTask"};

static char *format_of(const Document *package)
{
    const Element *property =
        element_child_with(package->root, "Property", "Name", "PackageFormatVersion");
    return property ? document_content(package, property) : g_strdup("");
}

static bool check_kind(const Document *package, GError **error)
{
    const Element *root = package->root;
    const char *protection = element_value(root, "ProtectionLevel");
    if (strcmp(root->name, "EncryptedData") == 0 ||
        (protection && text_index(protection, (const char *[]){"3", "4", NULL}) >= 0))
        return fail(error, "it is encrypted as a whole; in Visual Studio, set its ProtectionLevel "
                           "to one that encrypts only sensitive data or to DontSaveSensitive, or "
                           "add the handlers there");
    if (strcmp(root->name, "Signature") == 0 || element_child(root, "Signature"))
        return fail(error,
                    "it is signed, and any change would break the signature; remove that "
                    "in Visual Studio (SSIS, Digital Signing), and sign it again afterwards");
    g_autofree char *format = format_of(package);
    if (strcmp(root->name, "Executable") != 0 || g_strcmp0(package->uri, DTS_NAMESPACE) != 0 ||
        !package->prefix || !*format)
        return fail(error, "it is not an SSIS package; name a .dtsx file, or a folder of them");
    if (text_index(format, (const char *[]){"2", "3", NULL}) >= 0)
        return fail(error,
                    "it is an SSIS %s package (format %s); upgrade it to 2012 or later (format 6 "
                    "or 8) in Visual Studio, or add the handlers there",
                    *format == '2' ? "2005" : "2008", format);
    g_autofree char *shown = text_cut(format, 20);
    return text_index(format, FORMATS) >= 0 ||
           fail(error, "its format is %s; only 6 (SSIS 2012) and 8 (2014 and later) are known",
                shown);
}

/* The control flow is nearly all of a package, and nothing in it is needed. */
static Document *open_package(GBytes *bytes, GError **error)
{
    g_autoptr(Document) package = document_parse(bytes, "Executables", error);
    return package && check_kind(package, error) ? g_steal_pointer(&package) : NULL;
}

static const Element *handler_of(const Document *package, const char *event)
{
    return element_child_with(element_child(package->root, "EventHandlers"), "EventHandler",
                              "EventName", event);
}

static const Element *our_task(const Element *handler)
{
    const Element *task = element_first(element_child(handler, "Executables"));
    while (task && !handler_xml_is_ours(task))
        task = task->next;
    return task;
}

static const Element *get_sql_call(const Element *task)
{
    return element_child(element_child(task, "ObjectData"), "SqlTaskData");
}

static const char *sql_value(const Element *task, const char *attribute)
{
    return element_value(get_sql_call(task), attribute);
}

/* A handler of ours stays once someone has put a task of their own into it. */
static bool goes(const Element *element)
{
    const Element *task = element_first(element_child(element, "Executables"));
    while (task && handler_xml_is_ours(task))
        task = task->next;
    return !task && handler_xml_is_ours(element);
}

static void remove_from(Splices *splices, const Element *list)
{
    Room room = 0;
    bool emptied = true;
    for (const Element *child = element_first(list); child; child = child->next) {
        room |= handler_xml_room(child);
        emptied &= goes(child);
    }
    if (emptied && room & ROOM_MADE_LIST) {
        if (room & ROOM_OPENED && list->parent->first == list->parent->last)
            splices_close(splices, list->parent);
        else
            splices_delete(splices, list);
    } else if (emptied && room & ROOM_OPENED) {
        splices_close(splices, list);
    } else {
        for (const Element *child = element_first(list); child; child = child->next)
            if (goes(child))
                splices_delete(splices, child);
    }
}

/* A constraint that names a missing task keeps the package from loading. */
static bool check_unjoined(const Element *handler, GError **error)
{
    const Element *task = our_task(handler);
    const Element *constraints = element_child(handler, "PrecedenceConstraints");
    const char *path = element_value(task, "refId");
    return !path ||
           !(element_child_with(constraints, "PrecedenceConstraint", "From", path) ||
             element_child_with(constraints, "PrecedenceConstraint", "To", path)) ||
           fail(error, "a precedence constraint has been joined to %s; delete the constraint first",
                path);
}

static GBytes *without_handlers(const Document *package, GError **error)
{
    g_autoptr(Splices) splices = splices_new(package);
    const Element *handlers = element_child(package->root, "EventHandlers");
    for (const Element *handler = element_first(handlers); handler; handler = handler->next) {
        if (!check_unjoined(handler, error))
            return NULL;
        if (!goes(handler))
            remove_from(splices, element_child(handler, "Executables"));
    }
    remove_from(splices, handlers);
    return splices_apply(splices, error);
}

GBytes *package_restore(GBytes *bytes, GError **error)
{
    g_autoptr(Document) package = open_package(bytes, error);
    return package ? without_handlers(package, error) : NULL;
}

/* A second call beside one that was made by hand would record every event twice. */
static bool logs_by_hand(const Element *container)
{
    const Element *task = element_first(element_child(container, "Executables"));
    for (; task; task = task->next) {
        const char *statement = sql_value(task, "SqlStatementSource");
        if (!element_flag(task, "Disabled") &&
            (logs_by_hand(task) ||
             (statement && g_regex_match_simple("\\betlrelay\\]?\\.\\[?on_event\\b", statement,
                                                G_REGEX_CASELESS, 0))))
            return true;
    }
    return false;
}

static bool check_handler(const Element *handler, const char *event, GError **error)
{
    g_autofree char *name = handler_xml_task_name(event);
    if (element_flag(handler, "Disabled"))
        return fail(error,
                    "its %s handler is disabled, so a task in it would never log; enable the "
                    "handler and disable its tasks instead, or delete it",
                    event);
    return our_task(handler) || logs_by_hand(handler) ||
           !element_child_with(element_child(handler, "Executables"), "Executable", "ObjectName",
                               name) ||
           fail(error, "its %s handler has another task named '%s'; rename that", event, name);
}

static bool check_handlers(const Document *package, guint events, GPtrArray *notes, GError **error)
{
    if (element_flag(package->root, "DisableEventHandlers"))
        return fail(error, "its DisableEventHandlers is True, so no handler would run; set that to "
                           "False, or watch it through the SSIS catalog");
    if (element_child_with(package->root, "PropertyExpression", "Name", "DisableEventHandlers"))
        g_ptr_array_add(notes, g_strdup("an expression can turn off all its handlers"));
    for (guint i = 0; i < events; i++) {
        const Element *handler = handler_of(package, EVENTS[i]);
        if (!check_handler(handler, EVENTS[i], error))
            return false;
        if (element_child_with(handler, "PropertyExpression", "Name", "Disable"))
            g_ptr_array_add(notes, g_strdup_printf("an expression can turn off %s", EVENTS[i]));
        if (element_flag(our_task(handler), "Disabled"))
            g_ptr_array_add(notes, g_strdup_printf("logging in %s stays disabled", EVENTS[i]));
        if (!our_task(handler) && logs_by_hand(handler))
            g_ptr_array_add(notes, g_strdup_printf("%s already calls on_event", EVENTS[i]));
    }
    return true;
}

static Room room_in(const Element *owner, const Element *list)
{
    return (list ? 0 : ROOM_MADE_LIST) | (element_is_closed(list ? list : owner) ? ROOM_OPENED : 0);
}

/* A new list goes where Visual Studio writes it: before the owner's child `successor`. */
static void add_to(Splices *splices, const Target *target, const Element *owner, const char *name,
                   const char *successor, GString *xml)
{
    const Element *list = element_child(owner, name);
    if (!list)
        handler_xml_wrap(xml, target, name);
    splices_insert(splices, list ? list : owner, list ? NULL : element_child(owner, successor),
                   xml->str);
}

static void upgrade_tasks(Splices *splices, const Document *package, GPtrArray *notes)
{
    for (gsize i = 0; i < G_N_ELEMENTS(EVENTS); i++) {
        const Element *task = our_task(handler_of(package, EVENTS[i]));
        if (task && !handler_xml_upgrade_call(splices, package, get_sql_call(task), EVENTS[i]))
            g_ptr_array_add(notes, g_strdup_printf("the call in %s was edited, so bind "
                                                   "System::InteractiveMode manually",
                                                   EVENTS[i]));
    }
}

/* A task that no constraint joins starts with its handler, whatever the others there do. */
static GBytes *with_handlers(const Document *package, const Connection *connection, guint events,
                             GPtrArray *notes, GError **error)
{
    const Element *root = package->root;
    g_autofree char *format = format_of(package);
    const char *id = element_value(root, "DTSID");
    const Target target = {package->prefix, id ? id : "", TASK_TYPES[text_index(format, FORMATS)],
                           connection};
    g_autoptr(Splices) splices = splices_new(package);
    upgrade_tasks(splices, package, notes);
    g_autoptr(GString) handlers = g_string_new(NULL);
    for (guint i = 0; i < events; i++) {
        const Element *handler = handler_of(package, EVENTS[i]);
        if (!handler) {
            handler_xml_handler(handlers, &target, EVENTS[i],
                                room_in(root, element_child(root, "EventHandlers")));
        } else if (!our_task(handler) && !logs_by_hand(handler)) {
            g_autoptr(GString) task = g_string_new(NULL);
            handler_xml_task(task, &target, EVENTS[i],
                             room_in(handler, element_child(handler, "Executables")));
            add_to(splices, &target, handler, "Executables", "EventHandlers", task);
        }
    }
    if (handlers->len)
        add_to(splices, &target, root, "EventHandlers", "DesignTimeProperties", handlers);
    return splices_apply(splices, error);
}

/* A copy away from its project cannot find the connection, but its tasks still name it. */
static bool logs_through(const Document *package, const char *name, guint events)
{
    guint ours = 0;
    for (guint i = 0; i < events; i++) {
        const Element *handler = handler_of(package, EVENTS[i]), *task = our_task(handler);
        if (task ? !text_equal_folded(handler_xml_connection_name(task), name)
                 : !logs_by_hand(handler))
            return false;
        ours += task != NULL;
    }
    return ours > 0;
}

static bool logs_elsewhere(const Document *package, const Connection *connection)
{
    for (gsize i = 0; i < G_N_ELEMENTS(EVENTS); i++) {
        const char *id = sql_value(our_task(handler_of(package, EVENTS[i])), "Connection");
        if (id && g_ascii_strcasecmp(id, connection->id) != 0)
            return true;
    }
    return false;
}

static GBytes *with_new_connection(const Document *package, const Connection *connection,
                                   guint events, GPtrArray *notes, GError **error)
{
    g_autoptr(GBytes) bare = without_handlers(package, error);
    g_autoptr(Document) reopened = bare ? open_package(bare, error) : NULL;
    return reopened ? with_handlers(reopened, connection, events, notes, error) : NULL;
}

GBytes *package_instrument(GBytes *bytes, const Instrumenting *wanted, GPtrArray *notes,
                           GError **error)
{
    g_autoptr(Document) package = open_package(bytes, error);
    if (!package)
        return NULL;
    const bool warnings = wanted->warnings || our_task(handler_of(package, "OnWarning"));
    const guint events = G_N_ELEMENTS(EVENTS) - (warnings ? 0 : 1);
    if (!check_handlers(package, events, notes, error))
        return NULL;
    g_autoptr(GPtrArray) own = connections_of_package(package->root);
    const char *name = wanted->connection;
    const Connection *connection = name ? connections_find(own, wanted->project, name) : NULL;
    if (name && !connection && logs_through(package, name, events)) {
        g_autoptr(Splices) splices = splices_new(package);
        upgrade_tasks(splices, package, notes);
        return splices_apply(splices, error);
    }
    if (connection && !connection->objection)
        return (logs_elsewhere(package, connection) ? with_new_connection : with_handlers)(
            package, connection, events, notes, error);
    g_autofree char *choices = connections_choices(own, wanted->project);
    if (connection)
        fail(error, "its connection '%s' %s; %s", connection->name, connection->objection, choices);
    else if (name)
        fail(error, "it has no connection '%s'; %s", name, choices);
    else
        fail(error, "it needs --connection NAME; %s", choices);
    return NULL;
}
