/* The name of a fused-MoE file, which is all that tells vLLM and SGLang what it was tuned for. */
#pragma once

#include "export/config.h"

/* Returns a name such as E=8,N=512,device_name=NVIDIA_H200.json for these rows (guint32). */
char *vllm_name_make(const Table *table, const GArray *rows, bool for_sglang, GError **error);
/* Fails if the file's name says something else than the table does. */
bool vllm_name_check(const char *path, const Table *table, const GArray *rows, GError **error);
