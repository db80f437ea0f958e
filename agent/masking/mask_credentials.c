/* Passwords, tokens and keys. */
#include "agent/masking/mask_rules.h"

#define PASSWORD_TRIGGERS                                                                          \
    "passw|passphrase|passcode|pwd|psw|kennwort|mot de passe|contraseña|senha|пароль|密码|"        \
    "パスワード|wachtwoord|kata sandi"
#define PASSWORD                                                                                   \
    "(?:pass(?:word|wd|wort|phrase|code)|pwd|pswd?|kennwort|mot de passe|contraseña|senha|пароль|" \
    "密码|パスワード|wachtwoord|kata sandi)\\d{0,2}"

#define TOKEN_TRIGGERS "secret|token|key|signature|credential|sessionid"
#define KEY_KINDS                                                                                  \
    "api|api.|access|access.|account|account.|secret|secret.|private|private.|shared|shared.|"     \
    "subscription.|subscription|routing.|integration.|functions.|encryption|encryption.|master.|"  \
    "auth|auth.|app|app.|license.|storage|storage.|client.|service.|signing."
/* What must follow is checked first, which spares most keys the long look behind. */
#define TOKEN_BEFORE(sign)                                                                         \
    "(?=[a-z_]{3,11}+" sign ")(?:secret|(?<!publickey)token|(?<=" KEY_KINDS ")key(?:_?id)?|"       \
    "signature|credentials?|sessionid)"

/* Text that was masked before stays as it is. */
#define MARK "\\*\\*\\*(?![^\\s;&,.)}<" QUOTES "])"

/* A quote that is never closed hides the rest of the line, or of a statement that a task cut. */
#define CUT "(?:\\.\\.\\.|(?<=\\*\\*)\\*)\\h?[\"»”][\\s:：,を失]"
#define IN_QUOTES                                                                                  \
    "(?:\\\\\"\\K[^\\r\\n]*?(?=\\\\\"|[\\r\\n]|\\z)|\"\"(?=\\w)\\K[^\"\\r\\n]++|"                  \
    "\"\\K(?:[^\"\\\\\\r\\n]++|\"\"|\\\\\"(?![\\s;]|\\z)|\\\\)++|"                                 \
    "N?'\\K(?:[^'.*\\\\\\r\\n]++|''|\\\\'(?=\\w)|(?!" CUT ")[.*\\\\])++|"                          \
    "\\{\\K(?:[^}\\r\\n]++|\\}\\})++|&quot;\\K[^\\r\\n]*?(?=&quot;|[\\r\\n]|\\z)|"                 \
    "[„“«‘]\\K[^“”»’\\r\\n]++)"
#define NOT_EMPTY_QUOTES "(?!(?:\"\"|N?''|\\{\\}|" QUOTE "[.,]?)(?:[\\s;,)}]|\\z))"

/* Runs to the next blank, less the punctuation of the sentence around it. */
#define WORD "\\K\\S+?(?=[" QUOTES ".,;]{0,3}(?:\\s|\\z))"
#define ARGUMENT NOT_EMPTY_QUOTES "(?:" IN_QUOTES "|" WORD ")"

/* In a connection string a bare password may hold blanks, and a stray ; that starts no setting. */
#define UP_TO_SEMICOLON                                                                            \
    "\\K(?![^;\\r\\n]{0,80}?" QUOTE "[.,]?\\s)[^;\\r\\n]{1,80}+(?=;)"                              \
    "(?:;[^;=\\s" QUOTES "]{1,80}+(?=[;" QUOTES "]|\\z))*+"
#define FEW_WORDS "\\K(?:[^\\s;" QUOTES "]++(?<![.,:]|&&) (?![-/])){1,3}[^\\s;=" QUOTES "]++"
#define LAST_SETTING                                                                               \
    "(?<==)" FEW_WORDS "(?=" QUOTE "(?:[\\s.,:)]|\\z))|(?<=;password=|;pwd=)" FEW_WORDS            \
    "(?<!\\.)\\z"
#define SETTING                                                                                    \
    NOT_EMPTY_QUOTES "(?!;|" MARK ")(?:" IN_QUOTES "|" UP_TO_SEMICOLON "|" LAST_SETTING "|" WORD ")"

/* An option further on in the same command. */
#define LATER_OPTION "(?=[^\\r\\n-]{0,300}+-)[^\\r\\n]{0,300}?[\\s\"]-"

/* The name is read once, and its end is then looked at from behind. */
#define SECRET_OPTION                                                                              \
    "\\pL[\\w-]{3,48}+(?=[:\\h])(?<=password|passwd|passphrase|passcode|pwd|[-_]pass|(?-i:Pass)|"  \
    "secret|(?<!publickey)token|(?<=" KEY_KINDS ")key|signature|credential|credentials)"

#define TOKEN_CHARACTER "[^\\s&;,<>" QUOTES "]"
/* The word in "unexpected token: end" or in a task named "Get Token: Daily" is no secret. */
#define RANDOM_LOOKING "\\K(?=[\\w.~+/-]{0,40}[\\d_-]|\\w{14}|(?-i:[A-Za-z]{1,20}[A-Z][a-z]))"
#define NAME_END "(?:\\\\?[\"'\\]])?\\h{0,8}"
#define NOT_PROSE                                                                                  \
    "(?!(?:yes|no|not|the|an?|is|it|this|cannot|could|must|use|set|give|missing|required|"         \
    "unknown|expected|invalid|null|none|empty)(?:[\\s).,]|\\z)|\\pL{1,20}:\\s)"

/* clang-format off */
MaskRule credential_rules[] = {
    /* Connection strings, SQL, JSON, XML and settings. */
    {PASSWORD_TRIGGERS,
     PATTERN("(?i)" PASSWORD NAME_END "(?::?=>?|%3D)\\h{0,8}+" SETTING)},
    {PASSWORD_TRIGGERS,
     PATTERN("(?i)" PASSWORD NAME_END "[:：](?![:=])\\h{0,8}+" NOT_PROSE ARGUMENT)},
    {"password '|password n'|password is '|passphrase '|password' value='|password', '|"
     "identified by |securestring |-asplaintext '",
     PATTERN(
         "(?i)(?:pass(?:word|phrase)(?: is|[\"'] value=|[\"'],)? ?(?=N?[\"'][^\\s.,])|"
         "identified by (?!the |an? |its )|securestring (?:-String )?(?![-$])|-asplaintext )"
         ARGUMENT)},
    {"password>|password *>|pwd>|secret>|token>|apikey>",
     PATTERN(
         "(?i)(?:password(?: \\w{1,40}=\"[^\"<>]{0,120}\")?|pwd|secret|token|"
         "apikey)>(?:<!\\[CDATA\\[\\K.*?(?=\\]\\]>|\\z)|\\K[^<\\r\\n]{1,500}+(?=</))")},
    {"pass=|pass =|pw=|pw =",
     PATTERN("(?i)(?<![a-z])(?:pass|pw) ?= ?" SETTING)},
    {"'pass'|'pw'|'auth'|'sas'",
     PATTERN("(?i).(?:pass|pw|auth|sas)[\"']\\h?(?::|=>)\\h?" NOT_EMPTY_QUOTES IN_QUOTES)},
    /* AccountKey=5 is a warehouse's surrogate key. */
    {TOKEN_TRIGGERS,
     PATTERN(
         "(?i)(?!key=\\d{1,9}\\b)" TOKEN_BEFORE(NAME_END "=") NAME_END "=\\h{0,8}+"
         NOT_EMPTY_QUOTES "(?:" IN_QUOTES "|"
         "\\K" TOKEN_CHARACTER "++(?:[&,'](?![\\w.%-]{1,40}+[=;])" TOKEN_CHARACTER "++)*+)")},
    {TOKEN_TRIGGERS,
     PATTERN(
         "(?i)" TOKEN_BEFORE("(?:\\\\?[\"']\\h?:|(?: provided| is)?:| " QUOTE ")")
         "(?:\\\\?[\"']\\h?:\\h?" NOT_EMPTY_QUOTES IN_QUOTES "|(?:(?: provided|"
         " is)?:\\h?| (?=" QUOTE "))" QUOTE "?" RANDOM_LOOKING TOKEN_CHARACTER "{4,}+)")},
    /* In a sentence. Capitals are left alone, as in a task named "Password V2 Load". */
    {"password |token |api key |secret ",
     PATTERN(
         "(?:password(?: is| was)? (?=\\S{4})|(?:token|(?:api|API) key|"
         "secret) (?=\\S{8}))(?=[^\\s(\\[]{0,40}[\\d!#$%])(?=\\S{0,40}\\pL)" WORD)},
    {"openrowset",
     PATTERN(
         "(?i)openrowset ?\\('[\\w.]{1,80}+', ?'[^']{0,200}+' ?; ?'[^']{0,128}+' ?; ?" IN_QUOTES)},
    {"sp_addlinkedsrvlogin |sp_addlogin ",
     PATTERN(
         "(?i)sp_add(?:linkedsrvlogin (?:[^,@\\r\\n]{1,140}+,){3}|login )[^,@\\r\\n]{1,140}+,\\h?"
         IN_QUOTES)},

    /* In cmd.exe a variable's value runs to the end of the command. */
    {"set ",
     PATTERN(
         "(?i)(?<!\\w)set \"?\\w{0,40}?(?:password|passwd|pwd|pass|secret|token)=(?![\"']|" MARK ")"
         "\\K(?:[^\\s&|\"]|\\h(?![\\s&|]))++")},

    /* Command lines. */
    {"/destkey|/sourcekey|/destsas|/sourcesas|/tp:|/sp:|/at:",
     PATTERN("(?i)(?<![^\\s\"'])/(?:(?:dest|source)(?:key|sas)|[ts]p|at):" ARGUMENT)},
    {"-pass|/pass|-pw|/pw|-token|-secret|-api|-client|-access|-account|/de",
     PATTERN(
         "(?i)(?<![\\w/:.])[-/](?:pass(?:word|wd|phrase)?|pwd?|token|secret|api[-_]?key|"
         "client[-_]?secret|access[-_]?(?:token|key)|account[-_]?key|"
         "de(?:crypt)?)(?:\\h{1,8}+(?![-/]\\pL)|[:=])" ARGUMENT)},
    {"-password |_password ",
     PATTERN("(?i)(?<=\\w)[-_]password (?=\\S{0,40}\\d)" ARGUMENT)},
    {" -p| /p|'-p|'/p",
     PATTERN(
         "[\\s\"'](?:-P(?!a(?:th|ram|ss|ck)|r(?:o|iv)|ort)\\h{0,8}+|/P(?:\\h{1,8}+|:|(?=\"))|"
         "-p(?=[\"']|[^\\s=]{0,40}[\\d!@#$%]))(?![-/]\\pL\\b)" ARGUMENT)},
    /* After -p, a number is a port and a path is a path. */
    {" -p |'-p | /p | /p:",
     PATTERN(
         "[\\s\"'][-/]p(?:\\h{1,8}+|:)(?![-/\\\\]|\\pL:\\\\|\\d{1,5}\\b|\\w{1,80}+=)" ARGUMENT)},
    {"mysql|mariadb|7z |7z.|7za|rar |rar.",
     PATTERN(LATER_OPTION "p(?=\\S)" ARGUMENT)},
    {"sshpass|psexec|sqlcmd|bcp|osql|unzip|login -",
     PATTERN(LATER_OPTION "p\\h{1,8}+(?![-/]\\pL\\b)" ARGUMENT)},
    {" -u |'-u | --user|-proxy-user ",
     PATTERN(
         ".(?:-u|--user|proxy-user)[ =](?:\"[^\\s:\"]{1,128}+:\\K[^\"\\r\\n]{1,200}+(?=\"\\s)|"
         "'[^\\s:']{1,128}+:\\K[^'\\r\\n]{1,200}+(?='\\s)|[^\\s:]{1,128}+:(?!\\\\)" WORD ")")},
    {"sqlplus|sqlldr|expdp|impdp|userid=",
     PATTERN(
         "(?i)(?:userid=|\\w{5,7}(?:\\.exe)?[\"\\h]{1,8}+(?:-\\w{1,20} ){0,4})[\\w$#]{1,64}+/(?:"
         IN_QUOTES "|\\K[^\\s\"]{1,128}(?=@)|" WORD ")")},
    /* The Execute Process Task quotes the program and its arguments apart. */
    {"net use |net.exe|net'",
     PATTERN(
         "(?i)net(?:\\.exe)?[\" ]{1,3}use (?:\\S{1,2} )?\"?\\\\\\\\\\S{1,260}+ "
         "(?:/u\\S{1,128}+ )?(?!/|at \")" ARGUMENT)},
    {"/user:",
     PATTERN("(?i)/user:\\S{1,128}+(?<!\") (?!/)" ARGUMENT)},
    /* dtexec: /SET \Package.Variables[DbPassword].Value;x and /Par "$Project::Token(String)";x */
    {"passw|pwd|secret|token|apikey",
     PATTERN(
         "(?i)(?:password|passwd|pwd|secret|token|apikey)(?:\\](?:\\.Properties\\[Value\\]|"
         "\\.Value)?|\\(String\\)|(?=\\\\?\"))[\\\\\"]{0,4}+;(?:[\\\\\"]{1,4}+\\K[^\"\\r\\n]+?"
         "(?=\\\\?\"|[\\r\\n]|\\z)|" WORD ")")},
    {"could not set ",
     PATTERN(
         "(?i)could not set \\S{0,300}?(?:password|pwd|secret|token|apikey)\\S{0,40}+ value to "
         "\\K[^\\r\\n]+?(?=\\.?(?:\\h\\h|[\\r\\n]|\\z))")},
    {"pass ",
     PATTERN("(?<=^|[\\n>:]|[>:a-z] )PASS (?!\\d\\b)" WORD)},
    {"networkcredential(",
     PATTERN("(?i)networkcredential\\([^,()\\r\\n]{1,128}+,\\h?(?=[\"'])" IN_QUOTES)},

    /* URLs and HTTP. */
    {"://",
     PATTERN(
         "://(?:[^\\s/:]{0,128}+:(?!//|\\d{1,5}(?:[/?\\s" QUOTES "]|"
         "\\z))(?=[^\\s\"@]{0,256}+@)\\K[^\\s\"]{1,256}(?=@[\\w\\[])|\\K[\\w-]{20,256}+(?=@))")},
    {"sig=|key=|code=|auth=|jwt=|sas=|hmac=|ticket=|session=|sid=|assertion=|appid=",
     PATTERN("(?i)(?:(?<=[?&]|&amp;|\\\\u0026)[a-z]{3,9}|(?<![a-z])sig)=\\K" TOKEN_CHARACTER "++")},
    {"authorization",
     PATTERN(
         "(?i)authorization" NAME_END "[:=]\\h?[\"']?(?:(?:basic|bearer|digest|negotiate|ntlm|"
         "token|sharedkey|apikey|oauth|ssws) \\K|\\K(?=\\S{0,40}\\d))[^\\s,;" QUOTES "]++")},
    {"-key:|-token:|-secret:",
     PATTERN("(?i)(?<=api|auth|access|private|security|subscription|client)-\\w{3,6}:\\h?" NOT_PROSE
             ARGUMENT)},
    {"bearer |basic ",
     PATTERN(
         "(?:[Bb]earer (?:token )?" RANDOM_LOOKING "|Basic (?=[A-Za-z+/]{0,60}[\\d=])"
         "(?=[A-Za-z\\d+/=]{12}))\\K[\\w.~+/=-]{8,}+")},
    {"auth plain |auth login |auth xoauth2 ",
     PATTERN("AUTH [A-Z2]{5,7} \\K[\\w+/]{8,}+=*+")},
    {"cookie:",
     PATTERN("(?i)cookie:\\h?\\K[\\w.-]{1,80}+=[^\\r\\n\"]++")},
    {"hooks.slack.com/|/webhookb2/|/api/webhooks/|office.com/webhook/",
     PATTERN(
         "(?i)(?:hooks.slack.com/[a-z]{1,20}|/webhookb2|/api/webhooks|office.com/webhook)/\\K"
         TOKEN_CHARACTER "++")},

    /* Keys that are known by their shape. */
    {"/bot",
     PATTERN("/bot\\K\\d{1,20}+(?::|%3[Aa])[\\w-]++")},
    {":aa",
     PATTERN("(?<=\\d{6}):\\KAA[\\w-]{20,}+")},
    {"akia|asia|aiza|ya29.|sk-|sk_live|sk_test|ghp_|gho_|ghs_|ghu_|github_pat_|glpat-|xox|eyj|sg.|"
     "dapi|gocspx-",
     PATTERN(
         "(?<![A-Za-z\\d])(?:A[KS]IA(?=[A-Z]{0,15}\\d|.{0,12}EXAMPLE)[A-Z\\d]{16}\\b|"
         "AKIA[A-Z]{16}\\b|SG\\.[\\w-]{22}\\.[\\w-]++|dapi[a-f\\d]{32}|"
         "eyJ[\\w-]{8,}+(?:\\.[\\w-]++){0,4}|ya29\\.[\\w.-]{10,}+|(?:AIza|"
         "sk-(?=[\\w-]{0,40}[\\dA-Z])|sk_(?:live|test)_|gh[posu]_|github_pat_|glpat-|xox[a-z]-|"
         "GOCSPX-)[\\w-]{16,}+)")},
    {"private key-----",
     PATTERN(
         "PRIVATE KEY-----(?=(?:\\s|\\\\[rn]){0,8}[\\w+/]{4})(?<!END PRIVATE KEY-----|"
         "END RSA PRIVATE KEY-----|END EC PRIVATE KEY-----|"
         "END OPENSSH PRIVATE KEY-----)\\K.+?(?=-----END|\\z)")},
    {0},
};

/* An option whose name ends in a kind of secret, such as -DbPassword or --sas-token. A switch such
 * as --no-password takes no value, and after a slash the name may be a URL's path. */
MaskRule option_rules[] = {
    {"pass|pwd|secret|token|key|signature|credential",
     PATTERN(
         "(?i)(?:--?(?!no-|ask|prompt|use(?!r))" SECRET_OPTION "(?::|\\h{1,8}+(?![-/]\\pL|--))|"
         "/" SECRET_OPTION "(?::|\\h{1,8}+(?![-/])(?=\\S{0,40}\\d)(?=\\S{0,40}\\pL)))" ARGUMENT)},
    {0},
};
/* clang-format on */
G_STATIC_ASSERT(G_N_ELEMENTS(credential_rules) <= MAX_MASK_RULES);

/* A storage key in Base64, and an Entra ID client secret. */
Pattern bare_key = PATTERN("(?<![\\w+/])[A-Za-z\\d+/]{42,}+==|"
                           "(?<![\\w~.-])[\\w~.-]{3}\\dQ~[\\w~.-]{31,34}+");

/* user:password@host and Oracle's user/password@service, outside a URL. */
Pattern login_at_host =
    PATTERN_WITH("[:/]", "(?<![^\\s=(" QUOTES "])(?!(?i:mailto|smtp|from|to|cc|bcc|user|jdbc):)"
                         "[\\w.$-]{1,64}+[:/](?![/\\\\:])\\K[^\\s<\"]{1,128}(?=@[\\w/])"
                         "|(?<=thin:)\\w{1,64}+/\\K[^\\s\"]{1,128}(?=@)");
