/* Keeps the values of secret variables out of all that is stored or shown. A variable is secret if
 * its name has TOKEN, KEY, SECRET, PASSWORD or CREDENTIAL in it. Those of our own environment are
 * known from the start. Any thread may call these functions. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Adds a variable that is not in our environment. It does nothing unless the variable is secret. */
void secrets_add(const char *name, const char *value);
/* Adds the secrets that a script sets, as in `export HF_TOKEN=hf_...`. */
void secrets_add_from_script(const char *text);

/* Returns the text with ${NAME} in place of each secret. NULL gives NULL. */
char *secrets_hide(const char *text);
/* Does the same to a string that it may replace. */
void secrets_hide_in(char **text);
/* Returns the length of the longest secret, or 0. */
size_t secrets_longest(void);

/* Text that must work again later, such as a spec, is sealed: it has <secret:NAME> in place of each
 * secret. Unsealing puts back today's value of each that is known. */
char *secrets_seal(const char *text);
char *secrets_unseal(const char *text);
/* Returns the name of the first secret that is still sealed in the text, or NULL. */
char *secrets_find_sealed(const char *text);
