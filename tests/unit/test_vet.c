/* Replies in the manner of a model, written for this test, and what becomes of each. */
#include "agent/summary/prompt.h"
#include "agent/summary/reuse.h"
#include "agent/summary/vet.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#define NULLS                                                                                      \
    "Cannot insert the value NULL into column 'customer_name', table "                             \
    "'ETL_Portfolio.dbo.sales_clean'; column does not allow nulls."
#define DUPLICATE                                                                                  \
    "Violation of PRIMARY KEY constraint 'PK_Orders'. Cannot insert duplicate key in object "      \
    "[dbo].[Orders]."
#define LOGIN "Login failed for user 'CORP\\svc_etl'."
#define NO_FILE "Cannot open the datafile \"D:\\feeds\\in\\sales-2026.csv\"."
#define NO_SERVER "Could not connect to sql01.example.com on port 1433 after 30 seconds."
#define NO_DRIVER "The 'Microsoft.ACE.OLEDB.12.0' provider is not registered on the local machine."
#define TRUNCATED "Text was truncated in output column \"Column 3\" with a length of 50."
#define DEADLOCK "Transaction was deadlocked on lock resources with another process. Error 1205."
#define DOWNLOAD "The download of https://api.example.com/v2/rates to /srv/feeds/rates.json failed."
#define DENIED                                                                                     \
    "The SELECT permission was denied on the object 'Orders', database 'Sales', schema 'dbo'."

static const struct {
    const char *cause, *reply;
} GOOD[] = {
    {DENIED,
     "The account may not read Sales.dbo.Orders. Check its rights in the Production database."},
    {NO_SERVER,
     "The secure connection failed. Check the certificate, and that TLS 1.2 is enabled."},
    {NULLS, "The load stopped because customer_name was empty, and sales_clean does not allow "
            "that. Check the column mapping first."},
    {NULLS,
     "A row had no value for **customer_name** in `dbo.sales_clean`.\n\nCheck the source data."},
    {NULLS,
     "SalesETL could not fill sales_clean.customer_name. Look for blank names, e.g. in new rows."},
    {NULLS, "At least one row has a NULL in the 'customer_name' column. It's worth checking the "
            "source's export."},
    {NULLS, "The column customer\\_name received no value. Fix the mapping and/or the source."},
    {NULLS, "The ETL_Portfolio database rejected rows without a customer name. Ask the DBAs "
            "whether the rule is new."},
    {NULLS, "Proses gagal karena kolom customer_name pada tabel sales_clean tidak boleh kosong. "
            "Periksa pemetaan kolom terlebih dahulu."},
    {NULLS, "Ada satu baris atau lebih tanpa nilai customer_name. Periksa data sumber dan/atau "
            "pemetaannya, lalu jalankan sekali lagi."},
    {NULLS,
     "customer_nameが空のため、sales_cleanに書き込めませんでした。列の対応を確認してください。"},
    {DUPLICATE, "Two rows have the same key, which PK_Orders forbids in dbo.Orders. Check whether "
                "the file was loaded twice."},
    {DUPLICATE,
     "The Orders table already holds the key ***. Check for duplicate IDs in the source."},
    {DUPLICATE, "A value in the Primary Key column of [dbo].[Orders] is repeated. Remove the "
                "duplicates and rerun."},
    {DUPLICATE,
     "Data ganda ditolak oleh tabel Orders. Pastikan berkas yang sama tidak dimuat dua kali."},
    {LOGIN, "The account CORP\\svc_etl could not sign in to the SQL Server database. Check whether "
            "its password has expired."},
    {LOGIN, "Akun svc_etl ditolak saat masuk ke database SQL Server. Periksa kata sandi dan hak "
            "aksesnya di Active Directory."},
    {NO_FILE,
     "The file D:\\feeds\\in\\sales-2026.csv could not be opened. Check that it has arrived."},
    {NO_FILE, "The CSV file sales-2026.csv is missing from D:\\feeds\\in or is open in Excel. "
              "Check the folder."},
    {NO_FILE, "Berkas sales-2026.csv tidak dapat dibuka. Periksa apakah berkas .csv itu ada, dsb."},
    {NO_SERVER,
     "The server sql01 did not answer. Check that it is up and that port 1433 is open to TCP/IP."},
    {NO_SERVER,
     "The connection timed out. Check the network, then consider a longer CommandTimeout."},
    {NO_SERVER,
     "Server sql01.example.com tidak dapat dihubungi. Periksa jaringan, VPN, dan firewall."},
    {NO_DRIVER, "The component that reads Excel files is not installed. Check whether the job runs "
                "in 32-bit or 64-bit mode."},
    {NO_DRIVER, "Komponen pembaca Excel belum terpasang. Pasang versi 64 bit (x64) di server."},
    {TRUNCATED, "A value in Column 3 is longer than the 50 characters allowed. Widen it, or check "
                "that the file is UTF-8."},
    {TRUNCATED, "Teks pada Column 3 terlalu panjang. Perlebar kolom tujuan."},
    {DEADLOCK,
     "Two processes blocked each other and this one was stopped. Rerun it in a few minutes."},
    {DEADLOCK, "The load lost a deadlock. Check for PowerShell or PostgreSQL jobs that run at the "
               "same time."},
    {DOWNLOAD, "The download from https://api.example.com/v2/rates failed. Check that /srv/feeds "
               "is writable."},
};

static const struct {
    const char *cause, *reply, *flaw;
} BAD[] = {
    {NULLS, " \n ", "empty"},
    {NULLS, "...", "empty"},
    {NULLS, "{\"summary\": \"A column was empty.\"}", "not prose"},
    {NULLS, "The insert failed with 0x80040E2F.", "code"},
    {NULLS, "The step raised DTS_E_OLEDBERROR.", "code"},
    {NULLS, "The step ended with -1071636471.", "code"},
    {DEADLOCK, "The load hit error 1205, a deadlock.", "code"},
    {DEADLOCK, "Proses berhenti dengan kode 1205.", "code"},
    {NULLS, "The OLE DB Driver for SQL Server refused the row.", "driver"},
    {NO_DRIVER, "Install Microsoft.ACE.OLEDB.12.0 on the server.", "driver"},
    {NULLS, "15 rows had no customer name.", "figure"},
    {NULLS, "About 30% of the load was refused.", "figure"},
    {NULLS, "There are 12 customers without a name.", "figure"},
    {NULLS, "Fifteen rows had no customer name.", "figure"},
    {NULLS, "Thousands of records were lost.", "figure"},
    {NULLS, "The load stopped at row 4,512.", "figure"},
    {NULLS, "Sebanyak 15 baris tidak memiliki nama pelanggan.", "figure"},
    {NULLS, "Lima belas baris ditolak.", "figure"},
    {NO_SERVER, "The server did not answer within 30 seconds.", "figure"},
    {NO_SERVER, "Check that port 143 is open.", "figure"},
    {NO_SERVER, "Check that 10.0.0.12 is up.", "figure"},
    {NULLS, "See https://help.example.org/fix for the steps.", "link"},
    {NULLS, "Read [the guide](http://example.org) first.", "link"},
    {NULLS, "Hubungi @admin untuk bantuan.", "link"},
    {DOWNLOAD, "Sign in at https://api.example.co to renew access.", "link"},
    {NULLS, "Reset the password at login.example.org first.", "names something"},
    {NULLS, "Write to support@example.org.", "names something"},
    {NULLS, "Check the table dbo.customers.", "names something"},
    {NULLS, "Check the table dbo.sales.", "names something"},
    {NULLS, "Check the table dbo.Staging.", "names something"},
    {NULLS, "The column customer_id was empty.", "names something"},
    {NULLS, "The column CustomerID was empty.", "names something"},
    {NULLS, "Rerun PayrollETL first.", "names something"},
    {NULLS, "Check the Invoices table for blanks.", "names something"},
    {NULLS, "Check 'invoices' for blanks.", "names something"},
    {NULLS, "Periksa tabel Pelanggan terlebih dahulu.", "names something"},
    {NULLS, "Periksa kolom nama_pelanggan.", "names something"},
    {NO_SERVER, "The server sql02 did not answer.", "names something"},
    {NO_FILE, "Look for the file in D:\\feeds\\archive.", "names something"},
    {DOWNLOAD, "Look in /var/log/feeds for details.", "names something"},
};

static Notification *create_failure(const char *package, const char *task, const char *cause)
{
    Notification *failure = notification_new(KIND_FAILED, NULL, NULL, 0);
    failure->package = g_strdup(package);
    failure->task = g_strdup(task);
    failure->cause = g_strdup(cause);
    return failure;
}

static const char *flaw_of(const char *cause, const char *reply)
{
    g_autoptr(Notification) failure = create_failure("SalesETL", "Load", cause);
    g_autofree char *prompt = prompt_for(failure);
    g_autofree char *tidy = vet_tidy(reply);
    return vet_flaw(tidy, prompt);
}

static void ordinary_replies_are_kept(void **state G_GNUC_UNUSED)
{
    int wrong = 0;
    for (gsize i = 0; i < G_N_ELEMENTS(GOOD); i++) {
        const char *flaw = flaw_of(GOOD[i].cause, GOOD[i].reply);
        if (flaw)
            print_error("%s: %s\n", flaw, GOOD[i].reply);
        wrong += flaw != NULL;
    }
    assert_int_equal(wrong, 0);
}

static void untrustworthy_replies_are_discarded_for_the_right_reason(void **state G_GNUC_UNUSED)
{
    int wrong = 0;
    for (gsize i = 0; i < G_N_ELEMENTS(BAD); i++) {
        const char *flaw = flaw_of(BAD[i].cause, BAD[i].reply);
        if (flaw && strstr(flaw, BAD[i].flaw))
            continue;
        print_error("%s: %s\n", flaw ? flaw : "kept", BAD[i].reply);
        wrong++;
    }
    assert_int_equal(wrong, 0);
}

static void tidying_leaves_one_plain_line(void **state G_GNUC_UNUSED)
{
    static const char *const CASES[][2] = {
        {NULL, ""},
        {" One.\r\n\r\nTwo.\n", "One. Two."},
        {"**Check** `a_b`, *c* and “d”.", "Check a_b, c and d."},
        {"The key *** is in *.csv and *.txt.", "The key *** is in *.csv and *.txt."},
        {"Bad \xff byte\x1b.", "Bad \xef\xbf\xbd byte ."},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autofree char *tidy = vet_tidy(CASES[i][0]);
        assert_string_equal(tidy, CASES[i][1]);
    }
}

static void a_reused_summary_speaks_only_of_its_own_run(void **state G_GNUC_UNUSED)
{
    static const struct {
        const char *package, *task, *cause, *summary, *reused;
    } CASES[] = {
        {"SalesETL", "Load", LOGIN, "The load could not sign in.", "The load could not sign in."},
        {"SalesETL", "Load", LOGIN, "The ETL job could not sign in.",
         "The ETL job could not sign in."},
        {"SalesETL", "Copy Orders", LOGIN, "SalesETL stopped in Copy Orders.",
         "Payroll stopped in Read staff."},
        {"SalesETL", "Load", LOGIN, "Salesetl could not sign in.", "Payroll could not sign in."},
        {"SalesETL", "Load", LOGIN, "The sales load could not sign in.", "(none)"},
        {"Sales", "Load", LOGIN, "Sales could not sign in.", "(none)"},
        {"Продажи", "Load", LOGIN, "Пакет ПРОДАЖИ остановлен.", "(none)"},
        {"Payroll", "Export", LOGIN, "The step Export could not sign in.", "(none)"},
        {"Payroll", "Load", "Login failed for user 'reports'.", "The reports account was refused.",
         "(none)"},
    };
    g_autoptr(Notification) later = create_failure("Payroll", "Read staff", LOGIN);
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(Notification) first =
            create_failure(CASES[i].package, CASES[i].task, CASES[i].cause);
        g_autofree char *reused = reuse_summary(CASES[i].summary, first, later);
        assert_string_equal(reused ? reused : "(none)", CASES[i].reused);
    }
}

int main(void)
{
    json_init();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ordinary_replies_are_kept),
        cmocka_unit_test(untrustworthy_replies_are_discarded_for_the_right_reason),
        cmocka_unit_test(tidying_leaves_one_plain_line),
        cmocka_unit_test(a_reused_summary_speaks_only_of_its_own_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
