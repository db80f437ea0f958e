#include "agent/diagnosis/plain.h"

enum { MAX_NAME_BYTES = 130 };

static gsize plain_character(const char *at, char *plain)
{
    static const gunichar quotes[] = {0xAB, 0xBB, 0x2018, 0x2019, 0x201C, 0x201D, 0x201E};
    gunichar character = g_utf8_get_char(at);
    *plain = character == 0xA0 || character == 0x202F ? ' ' : '\0';
    for (gsize i = 0; i < G_N_ELEMENTS(quotes); i++)
        if (character == quotes[i])
            *plain = '\'';
    return (gsize)(g_utf8_next_char(at) - at);
}

void plain_copy(Slice sentence, char plain[PLAIN_SIZE])
{
    gsize length = 0;
    plain[length++] = '^';
    for (gsize i = 0; i < MIN(sentence.length, MAX_SENTENCE_BYTES);) {
        char replacement = sentence.start[i];
        gsize size = replacement & 0x80 ? plain_character(sentence.start + i, &replacement) : 1;
        if (replacement) {
            plain[length++] = replacement;
        } else {
            memcpy(plain + length, sentence.start + i, size);
            length += size;
        }
        i += size;
    }
    phrases_fold(plain, length);
}

bool plain_follows_word(const char *text, const char *at)
{
    return at > text && (g_ascii_isalnum(at[-1]) || at[-1] == '_');
}

static bool is_introduced_as_message(const char *text, const char *opening)
{
    static const char *const introductions[] = {
        ":",        ",",         "message",   "text",       "texte", "meldung", "mensaje",
        "mensagem", "messaggio", "сообщение", "メッセージ", "消息",  "文本",    "error",
    };
    Slice before = {text, opening - text};
    slice_drop_suffix(&before, " ");
    for (gsize i = 0; i < G_N_ELEMENTS(introductions); i++)
        if (slice_drop_suffix(&before, introductions[i]))
            return true;
    return false;
}

static bool quotes_message(const char *text, const char *opening, const char *closing)
{
    const char *end = closing - (closing[-1] == ' ');
    if (end[-1] == '.' || g_str_has_prefix(end - MIN(end - opening, 3), "。"))
        return true;
    const char *start = opening + 1 + (opening[1] == ' ');
    if (end - start > MAX_NAME_BYTES || g_str_has_prefix(start, "dts_") ||
        g_str_has_prefix(start, "vs_"))
        return true;
    return is_introduced_as_message(text, opening);
}

void plain_blank_names(char *text)
{
    for (char *at = text; (at = strpbrk(at, "'[\\")); at++) {
        if (*at == '\\') {
            gsize length = strcspn(at + 1, " '");
            memset(at + 1, '_', length);
            at += length;
            continue;
        }
        if (*at == '\'' && plain_follows_word(text, at))
            continue;
        char *closing = strchr(at + 1, *at == '[' ? ']' : '\'');
        if (!closing || (*at == '\'' && g_ascii_isalnum(closing[1])))
            continue;
        bool is_name =
            *at == '[' ? plain_follows_word(text, at) : !quotes_message(text, at, closing);
        if (is_name)
            memset(at + 1, '_', closing - at - 1);
        if (is_name || *at == '\'')
            at = closing;
    }
}
