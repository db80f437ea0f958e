/* A PostgreSQL module that fills the prediction cache of Babelfish's T-SQL parser in the
 * postmaster. Each backend inherits the cache, which otherwise costs it up to 10 s of CPU time.
 * parser_preload.py compiles it, with the directory of Babelfish's libraries as its run path. */

#include <dlfcn.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Storage for one C++ object. Babelfish installs no ANTLR headers, so the size is an upper bound
 * and the functions are called by their Itanium ABI names. */
typedef struct {
    alignas(max_align_t) char bytes[1 << 14];
} Object;

typedef void (*Method)(void *object);
typedef void (*Constructor)(void *object, void *source);
typedef void (*TextConstructor)(void *object, const char *text, size_t length);
typedef void *(*DynamicCast)(void *object, void *from_type, void *to_type, ptrdiff_t hint);
typedef const void *(*MagicFunction)(void);

const void *Pg_magic_func(void);
void _PG_init(void); /* NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

/* dlopen does not run the library's own _PG_init, so each backend still initializes it. */
static void *find_symbol(const char *name)
{
    void *library = dlopen("babelfishpg_tsql.so", RTLD_NOW | RTLD_GLOBAL);
    void *symbol = library ? dlsym(library, name) : nullptr;
    if (!symbol) {
        fprintf(stderr, "parser_preload: %s\n", dlerror());
        exit(EXIT_FAILURE);
    }
    return symbol;
}

static void call_method(const char *name, Object *object)
{
    ((Method)find_symbol(name))(object);
}

/* The parse tree is discarded. Only the parser's static cache outlives the call. */
static void parse_batch(const char *sql)
{
    Object input, lexer, tokens, parser;
    ((TextConstructor)find_symbol("_ZN6antlr416ANTLRInputStreamC1EPKcm"))(&input, sql, strlen(sql));
    ((Constructor)find_symbol("_ZN9TSqlLexerC1EPN6antlr410CharStreamE"))(&lexer, &input);
    void *token_source = ((DynamicCast)find_symbol("__dynamic_cast"))(
        &lexer, find_symbol("_ZTIN6antlr410RecognizerE"), find_symbol("_ZTIN6antlr411TokenSourceE"),
        -1);
    ((Constructor)find_symbol("_ZN6antlr417CommonTokenStreamC1EPNS_11TokenSourceE"))(&tokens,
                                                                                     token_source);
    ((Constructor)find_symbol("_ZN10TSqlParserC1EPN6antlr411TokenStreamE"))(&parser, &tokens);
    call_method("_ZN6antlr410Recognizer20removeErrorListenersEv", &lexer);
    call_method("_ZN6antlr410Recognizer20removeErrorListenersEv", &parser);
    call_method("_ZN10TSqlParser9tsql_fileEv", &parser);
    call_method("_ZN10TSqlParserD1Ev", &parser);
}

/* Babelfish's version block matches the server, so this needs no PostgreSQL header. */
const void *Pg_magic_func(void)
{
    return ((MagicFunction)find_symbol("Pg_magic_func"))();
}

void _PG_init(void) /* NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
{
    const char *path = getenv("PARSER_PRELOAD_BATCHES");
    FILE *batches = path ? fopen(path, "r") : nullptr;
    if (!batches) {
        perror("parser_preload: PARSER_PRELOAD_BATCHES");
        exit(EXIT_FAILURE);
    }
    char *batch = nullptr;
    size_t capacity = 0;
    while (getdelim(&batch, &capacity, '\0', batches) > 0)
        parse_batch(batch);
    free(batch);
    fclose(batches);
}
