#include "base/json_stream.h"

#include <string.h>

#include "base/error.h"
#include "base/gzip.h"

enum { CHUNK = 256 << 10, MAX_DEPTH = 200, MAX_TOKEN = 4 << 20 };

struct JsonStream {
    gzFile file;
    char *path;
    const char *at, *end; /* the unread part of `chunk`. A NUL at `end` stops every scan */
    size_t line;
    GString *key, *word;
    GError *fault;
    char chunk[CHUNK + 1];
};

static void fail(JsonStream *json, const char *cause)
{
    if (!json->fault)
        fail_input(&json->fault, "%s:%zu: %s", json->path, json->line, cause);
    json->at = json->end;
}

static bool refill(JsonStream *json)
{
    const char *cause = NULL;
    size_t size = json->fault ? 0 : gzip_read(json->file, json->chunk, CHUNK, &cause);
    json->at = json->chunk;
    json->end = json->chunk + size;
    json->chunk[size] = '\0';
    if (cause)
        fail(json, cause);
    return size > 0;
}

static bool has_more(JsonStream *json)
{
    return json->at < json->end || refill(json);
}

static void fail_expecting(JsonStream *json, const char *wanted)
{
    g_autofree char *cause = g_strconcat("this is not JSON: expected ", wanted, NULL);
    fail(json, has_more(json) ? cause : "the file is cut short: its JSON does not end");
}

JsonStream *json_stream_new(const char *path, GError **error)
{
    gzFile file = gzip_open(path, error);
    if (!file)
        return NULL;
    JsonStream *json = g_new0(JsonStream, 1);
    json->file = file;
    json->path = g_strdup(path);
    json->line = 1;
    json->key = g_string_new(NULL);
    json->word = g_string_new(NULL);
    if (refill(json) && g_str_has_prefix(json->at, "\xef\xbb\xbf"))
        json->at += 3;
    return json;
}

void json_stream_free(JsonStream *json)
{
    gzclose(json->file);
    g_free(json->path);
    g_string_free(json->key, true);
    g_string_free(json->word, true);
    g_clear_error(&json->fault);
    g_free(json);
}

static char skip_blanks(JsonStream *json)
{
    for (; has_more(json); json->at++) {
        char c = *json->at;
        if (c == '\n')
            json->line++;
        else if (c != ' ' && c != '\t' && c != '\r')
            return c;
    }
    return '\0';
}

char json_stream_peek(JsonStream *json)
{
    if (*json->at > ' ')
        return *json->at;
    return skip_blanks(json);
}

static bool take(JsonStream *json, char c)
{
    bool found = json_stream_peek(json) == c;
    json->at += found;
    return found;
}

/* Moves on by `size` bytes of the chunk, and adds them to `token` if there is one. */
static void advance(JsonStream *json, size_t size, GString *token)
{
    if (token && token->len > MAX_TOKEN) {
        fail(json, "a value is longer than 4 MB");
        return;
    }
    if (token)
        g_string_append_len(token, json->at, (gssize)size);
    json->at += size;
}

/* Reads a string whose opening quote has been taken. */
static void read_string(JsonStream *json, GString *token)
{
    while (has_more(json)) {
        advance(json, strcspn(json->at, "\"\\\n"), token);
        if (json->at == json->end)
            continue;
        if (*json->at == '"') {
            json->at++;
            return;
        }
        if (*json->at != '\\')
            break;
        advance(json, 1, token);
        if (has_more(json))
            advance(json, 1, token);
    }
    fail_expecting(json, "a closing quote");
}

static bool is_number(const char *c)
{
    const char *first = c;
    while (g_ascii_isdigit(*c) || *c == '.')
        c++;
    if (c > first && (*c == 'e' || *c == 'E'))
        c += 1 + strspn(c + 1, "+-0123456789");
    return c > first && !*c;
}

static void read_word(JsonStream *json, GString *token)
{
    static const char *const words[] = {"true", "false", "null", "NaN", "Infinity", NULL};
    g_string_truncate(token, 0);
    do {
        const char *c = json->at;
        while (g_ascii_isalnum(*c) || *c == '.' || *c == '-' || *c == '+')
            c++;
        advance(json, c - json->at, token);
    } while (json->at == json->end && refill(json));
    const char *unsigned_part = token->str + (*token->str == '-');
    if (!is_number(unsigned_part) && !g_strv_contains(words, unsigned_part))
        fail_expecting(json, "a value");
}

static void read_key(JsonStream *json, GString *key)
{
    if (take(json, '"'))
        read_string(json, key);
    else
        fail_expecting(json, "a key");
    if (!take(json, ':'))
        fail_expecting(json, "a colon");
}

const char *json_stream_key(JsonStream *json)
{
    read_key(json, g_string_truncate(json->key, 0));
    return json->key->str;
}

bool json_stream_next(JsonStream *json, char closer)
{
    if (take(json, ','))
        return true;
    if (!take(json, closer))
        fail_expecting(json, closer == '}' ? "a comma or }" : "a comma or ]");
    return false;
}

static char closer_of(char opener)
{
    return opener == '{' ? '}' : ']';
}

void json_stream_value(JsonStream *json, GString *token)
{
    char closers[MAX_DEPTH];
    int depth = 0;
    if (token)
        g_string_append_c(g_string_truncate(token, 0), json_stream_peek(json));
    do {
        if (depth && closers[depth - 1] == '}')
            read_key(json, NULL);
        char c = json_stream_peek(json);
        GString *kept = depth ? NULL : token;
        if (take(json, '"')) {
            read_string(json, kept);
        } else if (!take(json, '{') && !take(json, '[')) {
            read_word(json, kept ? kept : json->word);
        } else if (depth == MAX_DEPTH) {
            fail(json, "the JSON is nested too deeply");
        } else if (!take(json, closer_of(c))) {
            closers[depth++] = closer_of(c);
            continue;
        }
        while (depth && !json_stream_next(json, closers[depth - 1]))
            depth--;
    } while (depth);
}

bool json_stream_enter(JsonStream *json, char opener)
{
    if (take(json, opener))
        return !take(json, closer_of(opener));
    json_stream_value(json, NULL);
    return false;
}

size_t json_stream_line(const JsonStream *json)
{
    return json->line;
}

bool json_stream_finish(JsonStream *json, GError **error)
{
    skip_blanks(json);
    if (has_more(json))
        fail_expecting(json, "the end of the file");
    return !json->fault || fail_input(error, "%s", json->fault->message);
}
