#include "base/secrets.h"

#include <pthread.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    char *value;
    char *hidden; /* ${NAME} */
    char *sealed; /* <secret:NAME>; NULL if the value is only hidden */
} Secret;

static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static GArray *secrets; /* The longest comes first, since it may hold a shorter one. */

static bool matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static bool has_secret_name(const char *name)
{
    return strcasestr(name, "TOKEN") || strcasestr(name, "KEY") || strcasestr(name, "SECRET") ||
           strcasestr(name, "PASSW") || strcasestr(name, "CREDENTIAL");
}

/* Settings such as MAX_TOKENS=4096 and TOKENIZERS_PARALLELISM=false have such names too, and hiding
 * their values would garble every log. Nor is the path of a key's file the key. */
static bool is_secret(const char *name, const char *value)
{
    if (!has_secret_name(name) || strlen(value) < 4)
        return false;
    if (matches("^(true|false|none|null|auto)$", value) || (*value == '/' && !access(value, F_OK)))
        return false;
    if (matches("^[0-9]+$", value) && strlen(value) < 8)
        return matches("SECRET|PASSW", name);
    return strlen(value) >= 8 || matches("SECRET|PASSW|(TOKEN|KEY)([^a-z]|$)", name);
}

/* SORT_KEY=size is hidden in logs, to be safe. But a source that says `size` must not need that
 * variable before it can be read back. */
static bool is_plain_word(const char *name, const char *value)
{
    return !matches("TOKEN|SECRET|PASSW|API", name) && matches("^[a-z]{1,11}$", value);
}

static void insert(const char *name, const char *value, bool seals)
{
    guint at = 0;
    for (; at < secrets->len; at++) {
        const char *other = g_array_index(secrets, Secret, at).value;
        if (g_str_equal(other, value))
            return;
        if (strlen(other) < strlen(value))
            break;
    }
    Secret secret = {g_strdup(value), g_strdup_printf("${%s}", name),
                     seals ? g_strdup_printf("<secret:%s>", name) : NULL};
    g_array_insert_val(secrets, at, secret);
}

/* A proxy's or a registry's address may hold a password, whatever its variable is called. The
 * user's name and the @ go with it, since the password alone may be a common word. */
static void add_login(const char *name, const char *value)
{
    g_autoptr(GRegex) login =
        strchr(value, '@') ? g_regex_new("://\\K[^/:@\\s]*:[^/\\s]+@", G_REGEX_RAW, 0, NULL) : NULL;
    g_autoptr(GMatchInfo) match = NULL;
    if (!login || !g_regex_match(login, value, 0, &match))
        return;
    g_autofree char *found = g_match_info_fetch(match, 0);
    insert(name, found, false);
}

/* A program may print a secret inside a URL or a quoted string. */
static void add_escaped(const char *name, const char *value)
{
    g_autofree char *in_url = g_uri_escape_string(value, NULL, false);
    g_autofree char *in_quotes = g_strescape(value, NULL);
    insert(name, in_url, false);
    insert(name, in_quotes, false);
}

/* A key of several lines may be printed a line at a time. */
static void add(const char *name, const char *value)
{
    if (!is_secret(name, value)) {
        add_login(name, value);
        return;
    }
    insert(name, value, !is_plain_word(name, value));
    add_escaped(name, value);
    g_auto(GStrv) lines = g_strsplit(value, "\n", -1);
    for (char **line = lines; *line; line++) {
        if (strlen(*line) >= 16)
            insert(name, *line, false);
    }
}

static void add_environment(void)
{
    secrets = g_array_new(false, false, sizeof(Secret));
    for (char **entry = environ; *entry; entry++) {
        const char *equals = strchr(*entry, '=');
        g_autofree char *name = equals ? g_strndup(*entry, equals - *entry) : NULL;
        if (name)
            add(name, equals + 1);
    }
}

static void lock_secrets(void)
{
    pthread_once(&once, add_environment);
    pthread_mutex_lock(&lock);
}

void secrets_add(const char *name, const char *value)
{
    lock_secrets();
    add(name, value);
    pthread_mutex_unlock(&lock);
}

/* A script also has constants such as KEY_SIZE, so the value must look like a credential. */
void secrets_add_from_script(const char *text)
{
    g_autoptr(GRegex) assignment =
        g_regex_new("^\\s*+(?:export +)?([A-Z0-9_]++) *= *[\"']?(?=\\S*[0-9])(?=\\S*[A-Za-z])"
                    "([\\w+/=.-]{8,}+)[\"']?\\s*$",
                    G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(assignment, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 1);
        g_autofree char *value = g_match_info_fetch(match, 2);
        secrets_add(name, value);
    }
}

typedef enum { HIDE, SEAL, UNSEAL } Change;

static char *rewrite(const char *text, Change change)
{
    if (!text)
        return NULL;
    GString *out = g_string_new(text);
    lock_secrets();
    for (guint i = 0; i < secrets->len; i++) {
        const Secret *secret = &g_array_index(secrets, Secret, i);
        if (change == HIDE)
            g_string_replace(out, secret->value, secret->hidden, 0);
        else if (secret->sealed && change == SEAL)
            g_string_replace(out, secret->value, secret->sealed, 0);
        else if (secret->sealed)
            g_string_replace(out, secret->sealed, secret->value, 0);
    }
    pthread_mutex_unlock(&lock);
    return g_string_free(out, false);
}

char *secrets_hide(const char *text)
{
    return rewrite(text, HIDE);
}

void secrets_hide_in(char **text)
{
    if (!secrets_longest())
        return;
    g_autofree char *before = *text;
    *text = secrets_hide(before);
}

size_t secrets_longest(void)
{
    lock_secrets();
    size_t length = secrets->len ? strlen(g_array_index(secrets, Secret, 0).value) : 0;
    pthread_mutex_unlock(&lock);
    return length;
}

char *secrets_seal(const char *text)
{
    return rewrite(text, SEAL);
}

char *secrets_unseal(const char *text)
{
    return rewrite(text, UNSEAL);
}

char *secrets_find_sealed(const char *text)
{
    const char *mark = strstr(text, "<secret:");
    const char *name = mark ? strchr(mark, ':') + 1 : NULL;
    return name ? g_strndup(name, strcspn(name, ">")) : NULL;
}
