/* Writes parts of a spec as YAML, spelled so that they are read back as they were. */
#pragma once

#include "spec/space.h"

/* Writes text for a key that takes it literally. Bytes that are not UTF-8 stay as they are. */
void emit_text(GString *out, const char *text);
/* Writes NAME or $NAME. */
void emit_param(GString *out, Param param);
/* Writes a value for `params`, where text would otherwise be evaluated. */
void emit_value(GString *out, Value value);
/* Each of these writes a line `key: ...`, or nothing if the value is absent. */
void emit_entry(GString *out, const char *key, const char *text);
void emit_list(GString *out, const char *key, char *const *texts);
void emit_derived(GString *out, const Subspace *subspace);

/* Writes the keys that say what is built, run and measured, and what is best. */
void emit_settings(GString *out, const Spec *spec);
/* Writes the keys `search` and `race`. */
void emit_method(GString *out, const Spec *spec);
