/* Appends parts of a spec, spelled so that they are read back as they were. */
#pragma once

#include "spec/space.h"

/* For keys that take text as it is. Bytes that are not UTF-8 stay as they are. */
void emit_text(GString *out, const char *text);
/* NAME or $NAME. */
void emit_param(GString *out, Param param);
/* For `params`, where text would otherwise be evaluated. */
void emit_value(GString *out, Value value);
/* Each of these is a line `key: ...`, or nothing if there is nothing to say. */
void emit_entry(GString *out, const char *key, const char *text);
void emit_formula(GString *out, const char *key, const Formula *formula);
void emit_list(GString *out, const char *key, char *const *texts);
void emit_derived(GString *out, const Subspace *subspace);

/* The keys that say what is built, run and measured, and what is best. */
void emit_settings(GString *out, const Spec *spec);
/* `search` and `race`. */
void emit_method(GString *out, const Spec *spec);
