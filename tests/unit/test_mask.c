#include "agent/masking/mask.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

/* In an example, the text between ⟦ and ⟧ is what must turn into the mark. */
static void assert_masks(const char *example, MaskLevel level)
{
    g_auto(GStrv) parts = g_regex_split_simple("⟦|⟧", example, 0, 0);
    g_autofree char *text = g_strjoinv("", parts);
    g_autoptr(GString) expected = g_string_new(NULL);
    for (guint i = 0; parts[i]; i++)
        g_string_append(expected, i % 2 ? "***" : parts[i]);
    g_autofree char *masked = mask_text(text, level);
    assert_string_equal(masked, expected->str);
    g_autofree char *again = mask_text(masked, level);
    assert_string_equal(again, masked);
}

static void assert_masks_all(const char *const *examples, MaskLevel level)
{
    for (; *examples; examples++)
        assert_masks(*examples, level);
}

static void passwords_in_settings_are_masked(void **state)
{
    (void)state;
    static const char *const examples[] = {
        "Server=db;User ID=etl;Password=⟦fake pw 1⟧;Encrypt=yes",
        "Server=db;PWD={⟦fa;ke}}pw⟧};UID=etl",
        "Server=db;Password=\"⟦fa;ke\"\"pw⟧\";UID=etl",
        "Server=db;Password='⟦fa;ke''pw⟧';UID=etl",
        "Server=db;Password=⟦fake;pw⟧;UID=etl",
        "Bad string \"Server=db;Password=⟦fake pw⟧\". Login failed; try again.",
        "Could not use Server=db;pwd = ⟦fake'pw⟧. Login failed for user 'etl'.",
        "Server=db;Password=⟦fake pw⟧",
        "Jet OLEDB:Database Password=⟦fakepw⟧;",
        "Benutzer-ID=etl;Kennwort=⟦fakepw⟧;",
        "Пароль=⟦fakepw⟧;",
        "Password=\"⟦never closed⟧",
        "host=db password=⟦fakepw⟧ dbname=dwh",
        "PGPASSWORD=⟦fakepw⟧ psql",
        "{\"user\":\"etl\",\"password\":\"⟦fake \\\"pw⟧\",\"port\":1}",
        "{\\\"password\\\":\\\"⟦fakepw⟧\\\"}",
        "{'client_secret': '⟦fake⟧'}",
        "user: etl, password: ⟦fakepw⟧, port: 1",
        "<Password>⟦fake pw⟧</Password>",
        "CREATE LOGIN etl WITH PASSWORD = N'⟦fake''pw⟧'",
        "ALTER ROLE etl PASSWORD '⟦fakepw⟧'",
        "CREATE USER etl IDENTIFIED BY ⟦fakepw⟧",
        "host=db password='⟦fa\\'ke⟧' dbname=dwh",
        "{\"pass\":\"⟦fake pw⟧\"}",
        "<password><![CDATA[⟦fa<ke⟧]]></password>",
        "EXEC sp_addlinkedsrvlogin 'FAR', 'false', NULL, 'etl', '⟦fakepw⟧'",
        "query \"ALTER LOGIN a WITH PASSWORD = '⟦fake p⟧...\" failed with an error",
        "AccountName=dw;AccountKey=⟦ZmFrZQ+/==⟧;EndpointSuffix=example.net",
        NULL,
    };
    assert_masks_all(examples, MASK_CREDENTIALS);
}

static void passwords_on_command_lines_are_masked(void **state)
{
    (void)state;
    static const char *const examples[] = {
        "sqlcmd -S db -U etl -P ⟦fakepw⟧ -Q x",
        "In Executing \"bcp.exe\" \"t out f -Uetl -P⟦fakepw⟧\" at \"\"",
        "In Executing \"net.exe\" \"use Z: \\\\fs\\in ⟦fakepw⟧ /user:etl\" at \"\"",
        "In Executing \"net\" \"use Z: \\\\fs\\in\" at \"\"",
        "sync.py -u etl -p ⟦fakepw⟧ -p 22",
        "Could not set \\Package.Variables[ApiKey].Value value to ⟦fakekey⟧.",
        "OPENROWSET('SQLOLEDB','db';'etl';'⟦fakepw⟧','select 1')",
        "refused password ⟦fake1!⟧ for etl",
        "sqlcmd -P \"⟦fake pw⟧\" -d dwh",
        "mysql -u etl -p⟦fakepw⟧ dwh",
        "In Executing \"7z.exe\" \"x a.zip -p⟦fakepw⟧\" at \"\"",
        "psftp etl@files -pw ⟦fakepw⟧ -b get.txt",
        "tool --password ⟦fakepw⟧ --api-key=⟦fakekey⟧",
        "tool /password:⟦fakepw⟧",
        "load.ps1 -ApiToken ⟦fake⟧ -DbPassword '⟦fake pw⟧' -SqlPwd:⟦fakepw⟧ -Day 3",
        "load.ps1 -StorageAccountKey ⟦fake⟧ -UserPassword ⟦fakepw⟧ -FtpPass ⟦fakepw⟧",
        "tool --sas-token ⟦fake⟧ --aws-secret-access-key ⟦fake⟧ --db-pass ⟦fakepw⟧",
        "In Executing \"a.exe\" \"/AuthToken:⟦fake⟧ /AppSecret ⟦fake1⟧\" at \"\"",
        "pg_dump --no-password dwh --token-file a.txt -SortKey Day -Bypass all -UseToken now",
        "POST /refresh_token returned 401",
        "curl -u etl:⟦fakepw⟧ https://example.com",
        "curl -u \"etl:⟦fake pw⟧\" https://example.com",
        "set PGPASSWORD=⟦fake pw⟧& psql",
        "AzCopy /DestKey:⟦fakekey⟧ /Y",
        "sqlplus -s etl/⟦fakepw⟧@orcl",
        "net use Z: \\\\files\\drop /user:CORP\\etl ⟦fakepw⟧",
        "net use \\\\files\\drop ⟦fakepw⟧ /user:etl",
        "dtexec /F a.dtsx /DECRYPT ⟦fakepw⟧ /REP E",
        "dtexec /SET \\Package.Variables[User::DbPassword].Value;⟦fakepw⟧ /REP E",
        "dtexec /Par \"$Project::FtpPassword(String)\";\"⟦fake pw⟧\"",
        "ConvertTo-SecureString \"⟦fake pw⟧\" -AsPlainText -Force",
        NULL,
    };
    assert_masks_all(examples, MASK_CREDENTIALS);
}

static void tokens_and_logins_in_addresses_are_masked(void **state)
{
    (void)state;
    static const char *const examples[] = {
        "open sftp://etl:⟦f@ke/pw⟧@files.example.com/in",
        "as etl:⟦fakepw⟧@files.example.com now",
        "jdbc:oracle:thin:etl/⟦fakepw⟧@db:1521:orcl",
        "https://example.com/a.csv?sv=2022&sig=⟦fake%3D⟧&sp=r",
        "https://example.com/v1?key=⟦fake⟧&access_token=⟦fake⟧",
        "https://example.com/?X-Amz-Credential=⟦fake/1⟧&X-Amz-Signature=⟦fake⟧",
        "https://api.telegram.org/bot⟦123456:fake-token⟧/sendMessage",
        "https://hooks.slack.com/services/⟦T0/B0/fake⟧ failed",
        "Authorization: Basic ⟦ZmFrZTpmYWtl⟧",
        "sent Bearer ⟦fake-token-1⟧ and failed",
        "x-api-key: ⟦fake-key-0001⟧",
        "X-Auth-Token: ⟦fake⟧",
        "client_secret=⟦fa&ke⟧&scope=all",
        "tried ⟦ZmFrZWZha2VmYWtlZmFrZWZha2VmYWtlZmFrZWZha2VmYWtlZg==⟧ twice",
        "tried ⟦abc8Q~fakefakefakefakefakefakefake.123⟧ twice",
        "Incorrect API key provided: ⟦fake-key-0001⟧",
        "got ⟦eyJmYWtlIjoxfQ.eyJmYWtlIjoyfQ.ZmFrZQ⟧ back",
        "BEGIN PRIVATE KEY-----⟦\nZmFrZQ==\n⟧-----END PRIVATE KEY-----\nnext line",
        NULL,
    };
    assert_masks_all(examples, MASK_CREDENTIALS);
}

static const char *const row_values[] = {
    "in object 'dbo.T'. The duplicate key value is (⟦7, O'Hara (UK). Ltd⟧).",
    "The duplicate key value is (⟦1 High St\nLeeds⟧).\r\nThe statement has been terminated.",
    "The duplicate key value is (⟦7⟧). [SQLSTATE 23000] (Error 2627).  The step failed.",
    "The duplicate key value is (⟦cut off he⟧",
    "Der doppelte Schlüsselwert ist (⟦50817⟧).'.",
    "Valeur de clé dupliquée : (⟦Léa⟧).",
    "Повторяющееся значение ключа: (⟦Иванов⟧).",
    "重複するキーの値は (⟦山田⟧) です。",
    "重复键值为 (⟦张三⟧)。",
    "column 'Name'. Truncated value: '⟦Jones' house⟧'.\". Possible failure reasons: \"ResultSet\"",
    "列“Name”中被截断。截断值:“⟦张三⟧”。",
    "converting the varchar value '⟦Jones' in Leeds⟧' to data type int.",
    "converting the varchar value '' to data type int.",
    "The conversion of the nvarchar value '⟦4111111111111111⟧' overflowed an int column.",
    "Fehler beim Konvertieren des nvarchar-Werts \"⟦Müller⟧\" in den int-Datentyp.",
    "Échec de la conversion de la valeur varchar '⟦l'été⟧' en type de données int.",
    "Arithmetic overflow error for data type tinyint, value = ⟦300⟧.",
    "DETAIL: Key (id, name)=(⟦7, Ann (x)⟧) already exists.",
    "null value in column \"name\" of relation \"t\" Failing row contains (⟦7, null, (x)⟧).",
    "invalid input syntax for type integer: \"⟦seven⟧\"",
    "Duplicate entry '⟦7-Ann⟧' for key 'PRIMARY'",
    "Incorrect date value: '⟦31.02.⟧' for column 'born' at row 1",
    "String '⟦soon⟧' was not recognized as a valid DateTime.",
    "Cannot convert value \"⟦soon⟧\" to type \"System.Int32\".",
    "Table: 'Fact', Column: 'Code', Value: '⟦X1⟧'. The attribute is 'Code'.",
    "Executing the query \"INSERT t VALUES (⟦'Ann', 7⟧...\" failed with the following error",
    "Executing the query \"EXEC p @a = 5, @b = N'⟦O''Hara', @c = 'Le⟧...\" failed with",
    "command: \"select 1 from t where name = '⟦Ann⟧'\". Table 't' doesn't exist",
    "PRIMARY KEY „PK_Lodz”. Wartość zduplikowanego klucza to (⟦Testowski⟧).",
    "Column: 'Code', Value: '⟦X' 1⟧'. The attribute is 'Code'.",
    "Mailbox unavailable: <⟦ann.o'hara+x@mail.example.org⟧>.",
    "mailto:⟦ann@example.org⟧",
    "sftp://etl:***@files.example.com refused ⟦ann@example.org⟧",
    NULL,
};

static void row_values_and_mail_addresses_are_masked(void **state)
{
    (void)state;
    assert_masks_all(row_values, MASK_VALUES);
}

static void row_values_stay_at_the_lower_level(void **state)
{
    (void)state;
    for (const char *const *example = row_values; *example; example++) {
        g_auto(GStrv) parts = g_regex_split_simple("⟦|⟧", *example, 0, 0);
        g_autofree char *text = g_strjoinv("", parts);
        assert_masks(text, MASK_CREDENTIALS);
    }
}

static void names_and_ordinary_errors_stay(void **state)
{
    (void)state;
    static const char *const examples[] = {
        "",
        "Reset Password Flags",
        "dbo.PasswordHistory",
        "Get Token: Daily",
        "Load Secret Santa",
        "AsiaPacificSalesDaily",
        "Sales -Prod",
        "Password V2 Load",
        "Unexpected token 'update' in expression. The password was not allowed",
        "Stage/Load - Pass 2",
        "sk-daily-stock-reconciliation",
        "Refresh Password:Error: Query timeout expired",
        "AccountKey=5 and CustomerKey=77",
        "Access denied for user 'etl'@'10.0.0.1' (using password: YES)",
        "password authentication failed for user \"etl\"",
        "Server=db;Password=;UID=etl",
        "Invalid column name 'Password'. Invalid column name 'Value'.",
        "Cannot insert the value NULL into column 'Token', table 'dbo.Key'; INSERT fails.",
        "Version=4.0.0.0, PublicKeyToken=b77a5c561934e089",
        "https://example.com:8443/a?page=2",
        "powershell -Path C:\\in -Port 22",
        "Must declare the scalar variable \"@Day\". 5 * 3 ** 2",
        NULL,
    };
    assert_masks_all(examples, MASK_VALUES);
}

static void invalid_utf8_does_not_hide_a_password(void **state)
{
    (void)state;
    g_autofree char *masked = mask_text("\xff Password=fake\xc3;", MASK_CREDENTIALS);
    assert_string_equal(masked, "\uFFFD Password=***;");
}

static void a_value_of_any_length_is_masked(void **state)
{
    (void)state;
    g_autofree char *value = g_strnfill(100000, 'x');
    g_autofree char *text = g_strdup_printf("The duplicate key value is (%s).", value);
    g_autofree char *masked = mask_text(text, MASK_VALUES);
    assert_string_equal(masked, "The duplicate key value is (***");
}

static void configured_secrets_are_masked_without_mangling_names(void **state)
{
    (void)state;
    mask_add_secret("abc");
    mask_add_secret("sales");
    mask_add_secret("2027");
    mask_add_secret("tr0ub");
    mask_add_secret("long fake/secret");
    static const char *const examples[] = {
        "abc",
        "sales",
        "dbo.sales_clean on 2027-01-02",
        "the password ⟦sales⟧ was refused",
        "sent ⟦tr0ub⟧, not tr0ubadour",
        "x⟦long fake/secret⟧x",
        "GET /⟦long%20fake%2Fsecret⟧",
        NULL,
    };
    assert_masks_all(examples, MASK_CREDENTIALS);
}

static void a_users_pattern_is_masked(void **state)
{
    (void)state;
    assert_true(mask_add_pattern("EMP-\\d{6}", NULL));
    assert_true(mask_add_pattern("badge \\K\\d*", NULL));
    assert_masks("for ⟦EMP-123456⟧, badge ⟦77⟧, badge none", MASK_CREDENTIALS);
}

static void a_bad_pattern_is_refused_with_a_reason(void **state)
{
    (void)state;
    g_autoptr(GError) error = NULL;
    assert_false(mask_add_pattern("(open", &error));
    assert_non_null(strstr(error->message, "parenthesis"));
}

static void a_pattern_that_runs_away_hides_everything(void **state)
{
    (void)state;
    assert_true(mask_add_pattern("q+[yz]", NULL));
    g_autofree char *text = g_strnfill(50000, 'q');
    g_autofree char *masked = mask_text(text, MASK_CREDENTIALS);
    assert_string_equal(masked, "***");
}

int main(void)
{
    /* Secrets and patterns cannot be taken back, so the tests that add them come last. */
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(passwords_in_settings_are_masked),
        cmocka_unit_test(passwords_on_command_lines_are_masked),
        cmocka_unit_test(tokens_and_logins_in_addresses_are_masked),
        cmocka_unit_test(row_values_and_mail_addresses_are_masked),
        cmocka_unit_test(row_values_stay_at_the_lower_level),
        cmocka_unit_test(names_and_ordinary_errors_stay),
        cmocka_unit_test(invalid_utf8_does_not_hide_a_password),
        cmocka_unit_test(a_value_of_any_length_is_masked),
        cmocka_unit_test(configured_secrets_are_masked_without_mangling_names),
        cmocka_unit_test(a_users_pattern_is_masked),
        cmocka_unit_test(a_bad_pattern_is_refused_with_a_reason),
        cmocka_unit_test(a_pattern_that_runs_away_hides_everything),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
