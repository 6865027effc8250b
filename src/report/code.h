/* Lays out the generated code of one result, or of two side by side, for both programs. */
#pragma once

#include "analysis/listing.h"
#include "report/table_writer.h"
#include "results/record.h"

typedef struct {
    Point *point;
    double time_ms;    /* NAN if it has none */
    GArray *resources; /* of Metric: what the compiler reported */
    GArray *lines;     /* of ListingLine */
} Code;

typedef struct {
    Code sides[2];
    int count; /* 1 or 2 */
    CodeLevel level;
    unsigned levels; /* a bit for each CodeLevel that all sides have */
} CodeReport;

void code_report_free(CodeReport *report);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CodeReport, code_report_free)

/* Returns "ptx, sass". */
char *code_levels_describe(unsigned levels);

/* Takes one row. `right` is NULL for one result. A heading has only `left`. */
typedef void CodeRowFunc(void *context, const char *left, const char *right, bool differs);
typedef struct {
    void (*heading)(void *context, const char *text);
    CodeRowFunc *row;
    void *context;
} CodeSink;

/* Gives the points, their resources, their commonest instructions, and then their code. */
void code_lay_out(const CodeReport *report, const CodeSink *sink);
/* The format is a table, Markdown or JSON. */
void code_print(FILE *out, Format format, const CodeReport *report);
