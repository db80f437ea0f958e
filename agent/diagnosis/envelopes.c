#include "agent/diagnosis/envelopes.h"

#define LABEL "[\\pL']{2,20}+" COLON
#define HRESULT "0x[0-9A-Fa-f]{8}"
#define OPENING_QUOTE "(?:" QUOTE "\\h?)?"

#define DESCRIPTION                                                                                \
    "(?:Description|Beschreibung|Descripción|Descrição|Descrizione|Описание|説明|说明|描述|설명|"  \
    "Beschrijving|Opis)" COLON
#define AFTER_WARNING                                                                              \
    "(?<=Warning|Warnung|Avertissement|Avertissement\\h|Advertencia|Aviso|Avviso|Предупреждение|"  \
    "警告|Info|Information)"
#define DTEXEC_TIME "\\d{4}-\\d\\d-\\d\\d \\d\\d:\\d\\d:\\d\\d[.,]\\d{1,3}\\s{1,40}+"

#define ALL_BUT_LAST_WORD "\\G.* (?=.)"
#define SENTENCE_BEFORE_NO_LABEL "(?:\\G|(?<=[.。:：]))[^.。:：]*+[.。](?!DB|\\s*+" LABEL ")"

/* The first letters of "Possible failure reasons" in the languages below. */
#define ADVICE_INITIALS "PMCRВ考失可"

#define FRAME_WORD "(?:at|bei|à|en|em|in|в|場所|在|위치:)"
#define EXCEPTION_TYPE "[\\w.]{0,120}(?:Exception|Error)"

/* clang-format off */
Envelope envelopes[] = {
    /* SQL Server Agent's opening words. */
    {.triggers = "executed as user|als benutzer|utilisateur|como usuario|el usuario|como usuário|"
                 "come utente|пользовател|ユーザー|用户|[sqlstate",
     .separator = PATTERN(
         "(?m)^\\h{0,40}+(?:Message\\s{1,8}+)?(?:Executed as user|Ausgeführt als Benutzer|"
         "Exécuté en tant qu.utilisateur|(?:Se ejecutó|Ejecutado) como (?:el )?usuario|"
         "Executado como usuário|Eseguito come utente|Выполн\\pL{2,6} от имени пользователя|"
         "次のユーザーとして実行|実行したユーザー|已?以用户(?=.{1,100}?身份)|[^:：\\n]{5,40}+(?="
         COLON "[\\w -]{1,30}\\\\.{1,4000}?\\[SQLSTATE))[^\\n]{1,100}?(?:\\.(?:\\s|\\z|"
         "(?=[^\\x00-\\x7F]))|。)")},

    /* dtexec: blocks with a time, a code, a source and a description. */
    {.triggers = ": 19|: 20|:20|：20|： 20",
     .separator = PATTERN(
         "(?:(?<minor>" AFTER_WARNING ")|)[:：]\\h?" DTEXEC_TIME "(?:" LABEL "(?<code>" HRESULT
         ")\\s{1,40}+(?:" LABEL "(?<source>.{0,300}?)\\s{0,40}" DESCRIPTION "|" LABEL
         "(?<source>[^\\n]{0,300}?)\\s{2,40}+" LABEL ")?|(?<minor>)" LABEL ")"),
     .lead = PATTERN(PASS_OVER(ALL_BUT_LAST_WORD) "\\pL{2,20}\\h?\\z"),
     .new_message = true,
     .outside = RANK_ASIDE},
    {.triggers = "end error|end warning|end progress|end info|fehlerende|ende fehler|fin de|fim d|"
                 "fine errore|конец ошибки|エラー終了|错误结束",
     .separator = PATTERN(
         "(?:End (?:Error|Warning|Progress|Info)|Fehlerende|Ende Fehler|Fin de l.erreur|"
         "Fin d(?:el?|.) ?err(?:or|eur)|Fim d[eo] [Ee]rro|Fine errore|Конец ошибки|エラー終了|"
         "错误结束)(?!\\pL)"),
     .describes_previous = true,
     .outside = RANK_ASIDE},

    /* dtexec: its start and end times, and what it says of a package in the catalog. */
    {.triggers = "microsoft (r)|dtexec|started:|copyright",
     .separator = PATTERN_WITH(":\\d\\d:|:\\s{1,4}+[\\d.,]++ seconds",
         "(?<=\\pL)" COLON "(?:[上下]午 ?)?\\d{1,2}:\\d\\d:\\d\\d(?: [AaPp]\\.? ?[Mm]\\.?)?(?=\\s|"
         "\\z)|Elapsed:\\s{1,4}+[\\d.,]{1,20}+ seconds\\."),
     .lead = PATTERN(PASS_OVER(ALL_BUT_LAST_WORD) "(?<!\\pL)\\pL{2,14}\\h?\\z")},
    {.triggers = "failed to execute is server|to view the details",
     .separator = PATTERN(
         "To view the details for the execution[^\\n]{0,120}?\\] report|"
         "Failed to execute IS server package because of error " HRESULT "\\..{0,1000}?"
         NOT_PAST("Failed to") "Description: ")},

    /* A T-SQL job step: each message ends with its state and number. */
    {.triggers = "[sqlstate ",
     .separator = PATTERN(
         "\\[SQLSTATE (?<state>\\w{5})\\](?:\\h?[(（](?:(?<minor>(?i:Message|Meldung|Mensaje|"
         "Mensagem|Messaggio|Сообщение|メッセージ|消息))(?!\\h?7412)|"
         "\\pL{1,20}+)\\h?(?<code>\\d{1,10})[)）]\\.?|(?<minor>))"),
     .describes_previous = true,
     .outside = RANK_FOLLOW_UP},

    /* A PowerShell job step. */
    {.triggers = "powershell",
     .separator = PATTERN(
         "(?:A job step received an error at line .{1,2000}?" NOT_PAST("A job step") "returned by |"
         "[Ll]es informations d.erreur \\pL{5,12} par |Von |devuelta por |retornadas pelo |"
         "restituite da )PowerShell[\\pL ]{0,50}+" COLON OPENING_QUOTE),
     .outside = RANK_FOLLOW_UP,
     .category = "script"},

    /* The task's name before the text, as SSISDB and the designer write it. */
    {.triggers = ":error|:fehler|erreur|:erro|:ошибка|:エラー|:错误|: error:|] error|] fehler|"
                 "] erro|] ошибка|] エラー|] 错误|error: 0x",
     .separator = PATTERN(
         "(?m)^(?:(?:(?<source>[^\\n\"]{1,200}?):|\\[(?<source>[^\\n]{1,200}?)\\] )(?:Error|Fehler|"
         "Erreur|Errore?|Erro|Ошибка|エラー|错误)" COLON "|Error: (?<code>" HRESULT
         ") at (?<source>[^:\\n]{1,200}): )"),
     .new_message = true},
    {.triggers = ":warning:|] warning:|warning: 0x|information: 0x|] information:",
     .separator = PATTERN(
         "(?m)^(?<minor>)(?:(?:[^:\\n\"]{1,200}:|\\[[^\\n]{1,200}?\\] )(?:Warning|Information): |"
         "(?:Warning|Information): " HRESULT " at [^:\\n]{1,200}: )"),
     .new_message = true},

    /* Execute SQL Task: the closing advice first, as the query may be gone from a cut message. */
    {.triggers = "failure reasons|fehlerursachen|mögliche ursachen|causes possibles|"
                 "raisons possibles|posibles motivos|posibles causas|possíveis|possibili cause|"
                 "возможные причины|考えられる|失败的原因|可能的失败|resultset",
     .separator = PATTERN(
         PASS_OVER("(?<![.。])[^.。" ADVICE_INITIALS "]++")
         "(?:Possible failure reasons|Mögliche (?:Fehleru|U)rsachen|(?:Causes|Raisons) possibles|"
         "Posibles (?:motivos|causas)|Possíveis (?:motivos|razões|causas)|Possibili cause|"
         "Возможные причины|考えられる(?:エラーの)?(?:理由|原因)|失败的原因可能|"
         "可能的失败原因)[^.。\\n]{0,400}+[.。]?|(?<=" QUOTE
         "[.。])\\h?[^.。\\n]{1,160}?ResultSet[^.。\\n]{0,240}+[.。]?")},
    {.triggers = "query '|following error: '|abfrage|requête|consulta|query non|запроса|クエリ|"
                 "执行查询",
     .separator = PATTERN(
         "(?:(?:Executing the query|[Ll].exécution de la requête|Falha na execução da consulta|"
         "A execução da consulta|Esecuzione della query|Сбой выполнения запроса|(?:Ошибка при в|"
         "В)ыполнени[еи] запроса|(?:Fehler b|B)eim Ausführen der Abfrage|(?:Error a|"
         "A)l ejecutar la consulta)(?:\\h?" QUOTE "| non riuscita)|クエリ ?" QUOTE "|执行查询 ?"
         QUOTE ")(?:.{0,1000}?" NOT_PAST("Executing the") QUOTE
         " failed with the following error: \"|(?:.{0,300}?" QUOTE ")??[^" QUOTES
         ":：]{0,70}+(?:'[^" QUOTES ":：]{0,30}+)?" COLON QUOTE "\\h?)|"
         "\" failed with the following error: \""),
     .lead = PATTERN("[^\\n]++\\z")},

    /* OLE DB records, in any language: the provider, an HRESULT and the description. */
    {.triggers = ": 0x8|:0x8|：0x8|: 0x0|： 0x8",
     .separator = PATTERN("(?<code>" HRESULT ")\\s{1,8}+" LABEL QUOTE "\\h?"),
     .lead = PATTERN(
         PASS_OVER(SENTENCE_BEFORE_NO_LABEL)
         "(?:(?<![^\\s。])(?:[^\\s." QUOTES "。]++[ '’]){0,6}?[^\\s." QUOTES
         "。]{0,20}?OLE.DB[^\\n." QUOTES "。]{0,40}+[.。]\\s*+)?(?:" LABEL QUOTE "[^\\n]{0,100}?"
         QUOTE "\\s*+)?" LABEL "\\z"),
     .innermost_last = true},

    /* ODBC records, and sqlcmd's message headers. */
    {.triggers = "(odbc)|sqlstate|error [|[odbc |[microsoft]|[ibm]|[mysql]|[oracle]|', '[",
     .separator = PATTERN(
         "(?:Open Database Connectivity \\(ODBC\\) error occurred\\.\\s{0,4}+)?(?:[Ss]tate: '"
         "(?<state>\\w{5})'\\. Native Error Code: -?\\d{1,10}\\.|"
         "SQLSTATE: (?<state>\\w{5}), Message:|ERROR \\[(?<state>\\w{5})\\]|SQLState = "
         "(?<state>\\w{5}), NativeError = -?\\d{1,10}\\s{1,4}+Error =|\\('\\w{5}', [\"']\\["
         "(?<state>\\w{5})\\])\\h?(?:\\["
         "(?![^\\]]{0,40}Driver Manager)[^\\]\\n]{1,60}+\\] ?){0,5}+")},
    {.triggers = "msg *, level |meldung *, ebene |msg *, niveau |mens*, nivel |hresult 0x*, level ",
     .separator = PATTERN(
         "(?:Msg|Meldung|Mens\\.?|Mensaje|HResult) (?<code>0x\\w{1,8}|"
         "\\d{1,10}), \\pL{5,6} \\d{1,2}, \\pL{4,6} \\d{1,3}(?:, [^\\n]{0,300}?" NOT_PAST("Msg ")
         "(?:Line|Zeile|Ligne|Línea) \\d{1,7})?(?: \\[Batch Start Line \\d{1,7}\\])?"),
     .outside = RANK_ASIDE},

    /* PL/SQL gives a position before each of its errors. */
    {.triggers = "ora-06550",
     .separator = PATTERN("ORA-06550: \\pL{4,6} \\d{1,7}, \\pL{6,7} \\d{1,7}\\h?:")},

    /* Python and PowerShell say where it happened before or after what happened. */
    {.triggers = "traceback (most",
     .separator = PATTERN(
         "Traceback \\(most recent call last\\):.{0,8000}?" NOT_PAST("Traceback \\(") "(?:\\n|"
         "(?<=\\S)  )(?=" EXCEPTION_TYPE "\\b(?!\\()|[a-z]\\w{0,40}+\\.[\\w.]{1,120}+: )"),
     .innermost_last = true,
     .outside = RANK_ASIDE,
     .category = "script"},
    {.triggers = "char:|zeichen:|categoryinfo",
     .separator = PATTERN(
         "(?:At|In) [^\\n]{1,260}?" NOT_PAST("At ") ":\\d{1,7} (?:char|"
         "Zeichen):\\d{1,7}(?:\\s{1,8}+\\+.{0,300}?" NOT_PAST("char:") "~++|"
         "\\s{1,8}+\\+[^\\n]{0,300}+)?|\\+ CategoryInfo(?:.{0,800}?" NOT_PAST("CategoryInfo")
         "FullyQualifiedErrorId ?: ?\\S{0,300}+|[^\\n]{0,300}+)"),
     .describes_previous = true,
     .category = "script"},

    /* .NET and Java: stack frames, then inner exceptions. */
    {.triggers = "scriptmain.|scriptcomponenthost.",
     .separator = PATTERN(
         "(?<=\\s)" FRAME_WORD " [\\w.]{0,200}Script(?:Main|"
         "ComponentHost)\\.[^\\s(]{1,200}+\\([^()\\n]{0,600}+\\)"
         "(?: in [^\\n]{1,300}?:line \\d++)?"),
     .describes_previous = true,
     .category = "script"},
    {.triggers = " at |bei | à | en | em | in | в |場所 |在 |위치|--- ",
     .separator = PATTERN_WITH("(?<=\\S)\\(|--- ",
         "(?:^|(?<=\\s\\s|[\\n\\t]|[.)。]\\s))" FRAME_WORD
         " \\w{1,100}+\\.[\\w.<>`\\[\\],+$|]{1,300}+\\([^()\\n]{0,900}+(?:\\)|"
         "\\z)(?: \\pL{1,6} [^\\n]{1,300}?:\\pL{1,8} \\d{1,7}\\.?)?|--- [^\\n]{10,100}? ---(?!>)")},
    {.triggers = "--->|inner exception|innerexception|caused by:| ==> ",
     .separator = PATTERN(
         "--->(?: \\(Inner Exception #\\d{1,3}\\))?| ==> |Caused by:|"
         "Inner ?[Ee]xception(?: [Mm]essage)?:"),
     .innermost_last = true},

    /* ADO.NET echoes the whole query, whose words must not pass for the error's. */
    {.triggers = "provided sql command",
     .separator = PATTERN(
         "An error occurred executing the provided SQL command: \".{0,20000}?"
         NOT_PAST("An error occurred") "\"\\.\\s")},

    /* Sentences that only introduce the reason. */
    {.triggers = "ftp|following error|provider is|message is|exception calling|an exception: |"
                 "folgende|suivant|siguiente|seguinte|seguente|следующим|次のエラー|消息如下",
     .separator = PATTERN_WITH("[:：]",
         "(?:An error occurred in the requested FTP operation\\. Detailed error description|"
         "Fehler beim angeforderten FTP-Vorgang\\. \\pL{5,15} Fehlerbeschreibung|"
         "An error occurred with the following error message|Fehler mit folgender Fehlermeldung|"
         "Une erreur s.est produite avec le message d.erreur suivant|"
         "Error con el mensaje de error siguiente|Erro com a seguinte mensagem|"
         "Si è verificato un errore con il messaggio di errore seguente|"
         "Возникла ошибка со следующим сообщением|エラーが次のエラー メッセージで発生しました|"
         "出现错误，错误消息如下|"
         "An exception has occurred during data insertion, the message returned from the provider is|"
         "Executing tSQL command throws an exception, the message is|(?:User script|"
         "The script) threw an exception|"
         "Exception calling \"\\w{1,80}+\" with \"\\d{1,2}\" argument\\(s\\))" COLON
         OPENING_QUOTE)},
    {0},
};
/* clang-format on */
G_STATIC_ASSERT(G_N_ELEMENTS(envelopes) <= 32);
