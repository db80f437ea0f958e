#include "bridge/tds.h"

#include "agent/base/clock.h"
#include "agent/base/fault.h"
#include "agent/base/os.h"

#include <string.h>
#include <sybfront.h>

#include <sybdb.h>
#include <syberror.h>

enum { MOST_RESULT_BYTES = 8 << 20, HIGHEST_NOTICE_SEVERITY = 10, LONGEST_SHORT_TEXT = 4000 };

enum {
    SQL_PERMISSION_DENIED = 229,
    SQL_CANNOT_OPEN_DATABASE = 4060,
    SQL_LOGIN_FAILED = 18456,
};

/* db-lib logs in with the ANSI options off, and the server then cuts long text at 4,096 bytes. */
static const char SESSION_OPTIONS[] =
    "SET ANSI_NULLS ON; SET ANSI_PADDING ON; SET ANSI_WARNINGS ON; SET ARITHABORT ON;"
    " SET CONCAT_NULL_YIELDS_NULL ON; SET QUOTED_IDENTIFIER ON; SET NUMERIC_ROUNDABORT OFF;"
    " SET IMPLICIT_TRANSACTIONS OFF; SET TEXTSIZE 2147483647; SET LOCK_TIMEOUT 10000;"
    " SET TRANSACTION ISOLATION LEVEL READ COMMITTED;"
    " " TDS_GIVE_WAY;

struct Tds {
    const Server *server;
    DBPROCESS *process;
    char *fault; /* the first since the last call began; later ones only echo it */
    int fault_number;
    gsize result_bytes;
};

/* db-lib's handlers are shared by the process, and during a login they get no user data. */
static _Thread_local Tds *current;

static void note_fault(int number, const char *text, const char *detail)
{
    if (!current || current->fault)
        return;
    g_autoptr(GString) joined = g_string_new(text);
    g_string_replace(joined, "Adaptive Server", "SQL Server", 0);
    if (detail)
        g_string_append_printf(joined, ": %s", detail);
    current->fault = g_strchomp(g_utf8_make_valid(joined->str, -1));
    current->fault_number = number;
}

static int on_client_error(DBPROCESS *process G_GNUC_UNUSED, int severity, int number,
                           int os_number, char *text, char *os_text)
{
    /* For half a surrogate pair FreeTDS reports a conversion, writes "?" and goes on. */
    if (severity != EXCONVERSION)
        note_fault(number, text, os_number > 0 ? os_text : NULL);
    return INT_CANCEL;
}

static int on_server_message(DBPROCESS *process G_GNUC_UNUSED, DBINT number,
                             int state G_GNUC_UNUSED, int severity, char *text,
                             char *server G_GNUC_UNUSED, char *procedure G_GNUC_UNUSED,
                             int line G_GNUC_UNUSED)
{
    if (severity > HIGHEST_NOTICE_SEVERITY)
        note_fault(number, text, NULL);
    return 0;
}

bool tds_init(GPtrArray *servers, GError **error)
{
    /* These would send every server's password to one address. */
    static const char *const OVERRIDES[] = {"TDSHOST", "TDSPORT", "TDSVER"};
    for (gsize i = 0; i < G_N_ELEMENTS(OVERRIDES); i++)
        g_unsetenv(OVERRIDES[i]);
    g_autofree char *configuration = servers_describe_for_freetds(servers, error);
    g_autofree char *path =
        configuration ? os_memory_file("freetds.conf", configuration, error) : NULL;
    if (!path)
        return false;
    /* After a reload only the file's contents change, as a login may be reading its name. */
    static bool started;
    if (started)
        return true;
    if (dbinit() == FAIL)
        return fail(error, "FreeTDS did not start");
    dberrhandle(on_client_error);
    dbmsghandle(on_server_message);
    dbsetifile(path);
    started = true;
    return true;
}

/* FreeTDS has one error for every failed handshake, so the advice goes by the settings. */
static const char *handshake_advice(const Section *section)
{
    if (!section_text(section, "user"))
        return "check the Kerberos ticket (klist) and spn, and the certificate: see ca_file";
    if (!section_flag(section, "encrypt"))
        return "is this a SQL Server?";
    if (section_flag(section, "trust_server_certificate"))
        return "the server may not offer TLS; turn it on there, or set encrypt = no";
    return "the certificate is not trusted or not for this host, or the server has no TLS; set "
           "ca_file to its issuer, or trust_server_certificate = yes";
}

static const char *advice_for(const Tds *tds)
{
    switch (tds->fault_number) {
    case SQL_LOGIN_FAILED:
        return "check user and password";
    case SQL_CANNOT_OPEN_DATABASE:
        return "check database, and that the login has a user in it";
    case SYBEFCON:
        return handshake_advice(tds->server->section);
    case SYBETIME:
        return "the server did not answer in time; see connect_timeout and timeout";
    default:
        break;
    }
    if (tds->process)
        return NULL;
    return tds->server->instance ? "check host, and that SQL Server Browser answers on UDP 1434"
                                 : "check host, port and database";
}

static void *report_fault(Tds *tds, GError **error)
{
    const char *advice = advice_for(tds);
    const char *fault = tds->fault ? tds->fault : "the connection failed";
    if (advice)
        fail(error, "%s (%s)", fault, advice);
    else
        fail(error, "%s", fault);
    g_clear_pointer(&tds->fault, g_free);
    return NULL;
}

static DBPROCESS *log_in(const Server *server)
{
    const char *user = section_text(server->section, "user");
    LOGINREC *login = dblogin();
    DBSETLAPP(login, "etlrelay");
    DBSETLCHARSET(login, "UTF-8");
    DBSETLDBNAME(login, section_text(server->section, "database"));
    DBSETLVERSION(login, DBVERSION_74);
    if (user) {
        DBSETLUSER(login, user);
        DBSETLPWD(login, section_text(server->section, "password"));
    } else {
        DBSETLNETWORKAUTH(login, 1);
    }
    DBPROCESS *process = dbopen(login, server->alias);
    dbloginfree(login);
    return process;
}

bool tds_revive(Tds *tds, GError **error)
{
    if (tds_is_alive(tds))
        return true;
    current = NULL;
    g_clear_pointer(&tds->process, dbclose);
    current = tds;
    tds->process = log_in(tds->server);
    if (!tds->process)
        return report_fault(tds, error);
    g_clear_pointer(&tds->fault, g_free);
    g_autoptr(cJSON) done = tds_run(tds, SESSION_OPTIONS, error);
    return done != NULL;
}

Tds *tds_connect(const Server *server, GError **error)
{
    g_autoptr(Tds) tds = g_new0(Tds, 1);
    tds->server = server;
    return tds_revive(tds, error) ? g_steal_pointer(&tds) : NULL;
}

void tds_close(Tds *tds)
{
    current = NULL;
    if (tds->process)
        dbclose(tds->process);
    g_free(tds->fault);
    g_free(tds);
}

static char *value_text(DBPROCESS *process, int column)
{
    const int type = dbcoltype(process, column);
    const BYTE *data = dbdata(process, column);
    const DBINT length = dbdatlen(process, column);
    DBDATEREC2 time;
    char converted[128];
    if (type == SYBCHAR || type == SYBTEXT)
        return g_utf8_make_valid((const char *)data, length);
    if (type == SYBMSDATETIME2 && dbanydatecrack(process, &time, type, data) == SUCCEED)
        return g_strdup_printf("%04d-%02d-%02dT%02d:%02d:%02d.%03dZ", time.dateyear,
                               time.datemonth + 1, time.datedmonth, time.datehour, time.dateminute,
                               time.datesecond, time.datensecond / 1000000);
    const DBINT size =
        dbconvert(process, type, data, length, SYBVARCHAR, (BYTE *)converted, sizeof converted);
    return g_strchomp(g_utf8_make_valid(converted, MAX(size, 0)));
}

static gsize read_row(DBPROCESS *process, cJSON *row)
{
    gsize bytes = 0;
    for (int column = 1; column <= dbnumcols(process); column++) {
        if (!dbdata(process, column))
            continue;
        g_autofree char *text = value_text(process, column);
        json_add_text(row, dbcolname(process, column), text);
        bytes += strlen(text);
    }
    return bytes;
}

bool tds_is_alive(const Tds *tds)
{
    return tds->process && !dbdead(tds->process);
}

bool tds_was_denied(const Tds *tds)
{
    return tds->fault_number == SQL_PERMISSION_DENIED;
}

bool tds_timed_out(const Tds *tds)
{
    return tds->fault_number == SYBETIME;
}

bool tds_left_rows_out(const Tds *tds)
{
    return tds->result_bytes >= MOST_RESULT_BYTES;
}

static cJSON *read_results(Tds *tds, bool sent, GError **error)
{
    g_autoptr(cJSON) rows = cJSON_CreateArray();
    tds->result_bytes = 0;
    RETCODE result = sent ? dbsqlok(tds->process) : FAIL;
    while (result == SUCCEED && (result = dbresults(tds->process)) == SUCCEED) {
        STATUS status;
        while ((status = dbnextrow(tds->process)) == REG_ROW)
            if (!tds_left_rows_out(tds))
                tds->result_bytes += read_row(tds->process, json_append_object(rows));
        result = status == NO_MORE_ROWS ? SUCCEED : FAIL;
    }
    /* Results that are left unread would fail the next call. */
    if (result == FAIL && tds_is_alive(tds))
        dbcancel(tds->process);
    /* An error that follows a result set reaches only the handler. */
    return result == FAIL || tds->fault ? report_fault(tds, error) : g_steal_pointer(&rows);
}

static bool add_parameter(DBPROCESS *process, const TdsParameter *parameter)
{
    if (parameter->is_number)
        return dbrpcparam(process, parameter->name, 0, SYBINT8, -1,
                          parameter->number == NO_NUMBER ? 0 : -1,
                          (BYTE *)&parameter->number) == SUCCEED;
    /* db-lib sends longer SYBVARCHAR in the server's code page, which loses Unicode. */
    const DBINT length = parameter->text ? (DBINT)strlen(parameter->text) : 0;
    return dbrpcparam(process, parameter->name, 0,
                      length > LONGEST_SHORT_TEXT ? SYBNTEXT : SYBVARCHAR, -1, length,
                      (BYTE *)parameter->text) == SUCCEED;
}

cJSON *tds_call(Tds *tds, const char *procedure, const TdsParameter *parameters, GError **error)
{
    current = tds;
    bool ready = dbrpcinit(tds->process, procedure, 0) == SUCCEED;
    for (; ready && parameters && parameters->name; parameters++)
        ready = add_parameter(tds->process, parameters);
    return read_results(tds, ready && dbrpcsend(tds->process) == SUCCEED, error);
}

cJSON *tds_run(Tds *tds, const char *batch, GError **error)
{
    current = tds;
    return read_results(
        tds, dbcmd(tds->process, batch) == SUCCEED && dbsqlsend(tds->process) == SUCCEED, error);
}

gint64 tds_number(const cJSON *rows, const char *path)
{
    const char *text = json_text(rows, path);
    return text ? g_ascii_strtoll(text, NULL, 10) : 0;
}

void tds_allow(Tds *tds, gint64 timeout_ms)
{
    const gint64 longer_ms = MAX(timeout_ms, section_integer(tds->server->section, "timeout"));
    g_autofree char *seconds = g_strdup_printf("%d", (int)(longer_ms / SECOND_MS));
    dbsetopt(tds->process, DBSETTIME, seconds, 0);
}
