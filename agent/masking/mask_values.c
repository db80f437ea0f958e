/* Row values that an error quotes.
 * Servers do not escape a value, so it may hold its own closing mark. A value therefore ends at
 * the first mark that the message's own words follow, failing that at the last mark before a
 * stop, and in a message that was cut short at the end of the text. */
#include "agent/masking/mask_rules.h"

#define VALUE(closing, follower)                                                                   \
    "\\K(?!(?:\\*\\*\\*" closing ")|" closing "(?:" follower "))(?:.{0,4000}?(?=" closing          \
    "(?:" follower "))|"                                                                           \
    ".{1,4000}(?=" closing "(?:[.。]|\\h?[\\r\\n]{2}))|.++)"

#define MESSAGE_END                                                                                \
    "(?: ?です|입니다)?(?:[.。]?\\h?" QUOTE "?[.。]?\\s{0,8}\\z|\\.?\\h{1,2}\\[SQLSTATE|"          \
    "[.。]\\s{0,2}" QUOTE "(?:[.。]|\\s)|[.。];?\\h?(?:[\\r\\n]|\\h\\h|\\(\\d{1,6}\\)|--->)|"      \
    "[.。]\\h?(?:The statement|The data|Die Anweisung|L.instruction|Se terminó|A instrução|"       \
    "L.istruzione|Выполнение|ステートメント|语句))"

/* While an unopened parenthesis ends a later sentence, the value goes on. */
#define LAST_PARENTHESIS "[)）](?![^()（）]{0,300}+[)）][.。])"

#define OPEN_QUOTE "\\h?" QUOTE
/* Likewise while the next line ends with an unopened quote. */
#define LAST_QUOTE QUOTE "(?!\\.(?:\\r?\\n|\\h\\h)[^" QUOTES "]{1,300}+(?<![.\\s])'\\.)"
#define QUOTED_LAST OPEN_QUOTE VALUE(LAST_QUOTE, MESSAGE_END)
#define QUOTED_BEFORE(words) OPEN_QUOTE VALUE(QUOTE, "\\h?(?:" words ")")

/* Where the wording is not known, a value ends at a quote before a blank or a stop. One that could
 * stand for a possessive or for inches counts only before a small word. */
#define SENTENCE_GOES_ON                                                                           \
    "(?<![s\\d].)\\h|[.,;:)](?:\\s|\\z)|\\h?[\\r\\nをはがの转不]|"                                 \
    "\\h(?:to|for|is|was|in|into|of|at|on|as|can|cannot|could|does|did|has|and|with|from|"         \
    "overflowed|violates|kann|ist|wurde|für|en|est|n.est|ne|pour|al?|no|não|es|para|"              \
    "non|nel|per|в|не|для)\\h"
#define QUOTED_IN_SENTENCE OPEN_QUOTE VALUE(QUOTE, MESSAGE_END "|" SENTENCE_GOES_ON)

/* The Execute SQL Task cuts the statement that it echoes with three dots. */
#define STATEMENT_CUT "\\.\\.\\.\\h?" QUOTE "|\" failed with|\\z"

#define STRING_TYPE "(?:n?(?:var)?char|n?text|sql_variant)"
#define CONVERSION_GOES_ON                                                                         \
    "to data type|to a column|overflowed|in den |in einen? |führte|hat |en type|a dépassé|"        \
    "al tipo|ha desbordado|desbordó|no tipo|para o tipo|em tipo|estourou|nel tipo|ha causato|"     \
    "в тип|привело|をデータ型|の変換|转换[成为]|时溢出|轉換|을|"                                   \
    "(?<=\\h)(?:\\pL{1,20}+ ){1,8}(?:big|small|tiny)?int\\b"

/* clang-format off */
MaskRule value_rules[] = {
    /* SQL Server: duplicate keys. */
    {"key value is|schlüsselwert|clé dupliquée|clé en double|clave duplicada|chave duplicada|"
     "chiave duplicata|значение ключа|значением ключа|повторяющегося ключа|キーの値|キー値|键值|"
     "鍵值|鍵的值|키 값|sleutelwaarde|duplicate key is|primary key is",
     PATTERN(
         "(?i)(?:key value is|(?:duplicate|primary) key is|schlüsselwert|clé (?:dupliquée|"
         "en double)|c[lh]ave duplicada|chiave duplicata|(?:значением?|повторяющегося) ключа|"
         "キーの?値は?|键值[为是]?|鍵的?值[是為]|키 값은|sleutelwaarde)(?: (?:ist|lautet|est|es|is|"
         "é|è|является|равно))?\\h?[:：]?\\h?(?:[(（]"
         VALUE(LAST_PARENTHESIS, MESSAGE_END) "|(?<=is )"
         QUOTED_LAST ")")},

    /* In any other language the key is the parenthesis that ends the message. */
    {"primary key|unique key",
     PATTERN(
         "(?:PRIMARY|UNIQUE) KEY[^()\\n\\[]{0,500}+(?<=[\\pL:] )\\((?!\\d{1,5}\\) \\pL)"
         VALUE("\\)", MESSAGE_END))},

    /* SQL Server: truncation. */
    {"truncated value|abgeschnittener wert|gekürzter wert|valeur tronquée|valor truncado|"
     "valore troncato|усеченное значение|усечённое значение|切り捨てられた値|截断值|截断的值|"
     "截斷的值|잘린 값|afgekapte waarde",
     PATTERN("[^:：\\r\\n]{3,22}+[:：]" QUOTED_LAST)},

    /* SQL Server: conversion, with the type before or after the word for value. */
    {"char value|char-wert|char の値|charの値|char 值|char值|char 값|char-waarde",
     PATTERN(
         "(?i)char[ -]?(?:value|Wert(?:e?s)?|の値|值|값|waarde)"
         QUOTED_BEFORE(CONVERSION_GOES_ON))},
    {"valeur |valor |valore |значения |значение ",
     PATTERN(
         "(?i)\\pL{5,8} (?:de |di tipo |типа )?" STRING_TYPE "(?: в)?"
         QUOTED_BEFORE(CONVERSION_GOES_ON))},
    {"varchar",
     PATTERN("varchar(?:[- ](?!col)\\pL{1,12}+)?(?=\\h)" QUOTED_IN_SENTENCE)},
    {"value = |wert = |valeur = |valor =|valore |значение = |値 = |值 = ",
     PATTERN("(?i)\\pL{1,8}(?: = ?| )\\K-?\\d++(?:[.,]\\d++)?")},
    {"after the character string ",
     PATTERN("(?i)after the character string" QUOTED_LAST)},

    /* PostgreSQL and Babelfish. */
    {")=(|) = (",
     PATTERN(
         "\\)(?:=|(?<=\\w\\)) = )\\("
         VALUE("\\)", "[»\"]? (?:already exists|is not present|is still|is duplicated|"
         "conflicts|existiert|ist nicht|existe|n.est pas|no está|não está|já existe|esiste|non è|"
         "уже|отсутствует)|" MESSAGE_END))},
    {"failing row contains|zeile enthält|ligne en échec contient|fila que falla contiene|"
     "que falhou contém|riga in errore contiene|строка содержит|失敗した行は|失败, 行包含|"
     "row with column values",
     PATTERN("[^(\\r\\n]{6,26}+\\(" VALUE("\\)", " already exists|を含みます|" MESSAGE_END))},
    {"invalid input |out of range: |malformed |eingabesyntax|syntaxe en entrée|sintaxis de entrada|"
     "sintaxe de entrada|sintassi di input|неверный синтаксис для|to float: |with base 10: |"
     "key being added: |key in dictionary: ",
     PATTERN(
         "[^:\\r\\n]{1,100}+:" OPEN_QUOTE VALUE(QUOTE, "[;\\r\\n]|\\h\\h|\\h[A-Z]{4,9}:|"
         MESSAGE_END))},
    {"copy *, line ",
     PATTERN(
         "COPY \\S{1,130}, line \\d{1,12}(?:, column [^:\\r\\n]{1,64})?: \"" VALUE("\"",
         "[;\\r\\n]|" MESSAGE_END))},

    /* MySQL and Oracle. */
    {"duplicate entry ",
     PATTERN("(?i)duplicate entry" QUOTED_BEFORE("for key"))},
    {"incorrect * value: ",
     PATTERN(
         "(?i)incorrect \\w{1,20} value:" QUOTED_BEFORE("for column|for function|" MESSAGE_END))},
    {"invalid string value: ",
     PATTERN("(?i)invalid string value: \\K[^\\r\\n\"]++")},

    /* .NET, PowerShell, Python, Analysis Services and cloud warehouses. */
    {"value '|value: '|value='|value = '|value of '|value is '|value was '|values '|string '|"
     "time data '|timestamp '|date '|given key '|containing '|convert '|parse '|wert '|wert: '|"
     "wert „|zeichenfolge '|valeur '|valeur «|valeur : |chaîne '|valor '|valor: '|cadena '|"
     "caracteres '|valore '|valore: '|stringa '|значение '|значение: '|строка '|値 '|値: '|"
     "文字列 '|字符串“|字符串 '|值“|值: ",
     PATTERN(
         "(?i)(?<![\\w" QUOTES "]|connection |status )(?:time data|given key|value (?:of|is|was)|"
         "\\pL{1,12}+)(?:\\h?[:=])?(?=\\h|“|(?<==))" QUOTED_IN_SENTENCE)},
    {"', value: '",
     PATTERN(
         "(?i)', value:" QUOTED_BEFORE("\\. The attribute|[;,] (?:Table|Column):|" MESSAGE_END))},
    {"convert string to ",
     PATTERN(
         "convert string to \\w{1,20}+: (?!" QUOTE ")\\K[^\\r\\n]+?(?=\\. Path '|[\\r\\n]|\\z)")},
    {"couldn't store <",
     PATTERN("(?i)couldn't store <" VALUE(">", " in "))},
    {"been added. key: ",
     PATTERN("(?i)been added. key: \\K[^\\r\\n]+?(?=\\h\\h|[\\r\\n]|\\z)")},
    {"key values (",
     PATTERN("(?i)key values \\(" VALUE("\\)", " to exist"))},
    {"dup key: {",
     PATTERN("dup key: \\{ ?" VALUE(" ?\\}", "[\\r\\n.,\"']|\\h\\h|\\z"))},
    {"[parameters: ",
     PATTERN("\\[parameters: " VALUE("\\]", "[\\r\\n]|\\h\\h|\\h?\\(Background|\\z"))},
    /* A label, then a value without quotes. */
    {"offending value|field value|column value|cell value|input value|bad value|raw value|"
     "invalid value|rejected value|actual value|raw line|row data|raw record|rawrecord",
     PATTERN(
         "(?i)(?<!\\w)\\w{3,9} ?(?:value|line|data|record)(?: was)?:\\h?+(?!" QUOTE ")"
         "\\K[^\\r\\n]+?(?=, \\w{1,20}+:|\\h\\h|\\h\\[SQLSTATE|[\\r\\n]|\\z)")},
    {"row values: [",
     PATTERN("(?i)row values: \\[" VALUE("\\]", "\\s|\\z"))},

    /* Literals in the statement that a task echoes. */
    {"values (|values(",
     PATTERN(
         "(?i)(?<!\\w)values ?\\((?=\\h?(?:N?'|-?\\d|null))\\K.+?(?=" STATEMENT_CUT "|"
         "\\);?(?:\\s{0,8}" QUOTE "[\\s.:,。を失]|\\h?[\\r\\n]|\\.\\s|\\z))")},
    {"exec |execute |where | set | and ",
     PATTERN(
         "(?i)(?:exec(?:ute)? [\\w.\\[\\]]{1,200}+ (?:[\\d, ]|@\\w{1,128}+ ?= ?){0,40}+|(?:where|"
         " set| and) [\\w.\\[\\]]{1,130}+ ?(?:=|like|in \\() ?)N?'\\K(?:(?!" STATEMENT_CUT
         ")(?:[^']|''(?!:)|'\\h?,[^'\"\\r\\n]{0,80}+'))++")},
    {0},
};
/* clang-format on */
G_STATIC_ASSERT(G_N_ELEMENTS(value_rules) <= MAX_MASK_RULES);

#define LETTER "\\p{Latin}\\p{Cyrillic}\\d"

Pattern mail_address = PATTERN("(?<![" LETTER "_%+-]|://)[" LETTER "_][" LETTER "_.%+'-]{0,63}"
                               "(?:@|%40)(?:[" LETTER "-]{1,63}+\\.){1,8}\\p{Latin}{2,24}+");
