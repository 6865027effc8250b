/* What the cells of a table mean: which headings name a time, and how its numbers are written.
 * Results, shapes, pools and a benchmark's CSV all follow these rules. */
#pragma once

#include "base/csv.h"
#include "base/value.h"

/* How well a heading names the time that was measured. The best comes last. */
typedef enum {
    TIME_NAME_NONE,
    TIME_NAME_LOOSE,        /* cpu_time_ms */
    TIME_NAME_WITHOUT_UNIT, /* Time */
    TIME_NAME_MEAN,         /* avg_us */
    TIME_NAME_UNIT,         /* us */
    TIME_NAME_DEVICE,       /* GPU Time (sec) */
    TIME_NAME_PLAIN,        /* latency_ms */
} TimeName;

/* Sets `scale` to the ms in the unit that ends the heading, or to 0 if it has none. */
TimeName csv_heading_time(const char *heading, double *scale);

/* Returns whether a cell stands for no number, as a blank, N/A or a dash does. */
bool csv_cell_is_blank(const char *cell);
/* Returns whether a row that begins with this cell sums up the others. */
bool csv_cell_is_total(const char *cell);
/* Returns whether a heading is one such as Remarks, whose column is for people only. */
bool csv_heading_is_remark(const char *heading);
/* Returns the ms in a cell that is only a unit, such as "us" or "[ms]", or else 0. */
double csv_cell_time_unit(const char *cell);

/* Reads the numbers of one table. A number such as 1,024 takes its meaning from the others. */
typedef struct CsvNumbers CsvNumbers;

/* `table` begins with its header of `count` columns, and must outlive the result. `measured` marks
 * the columns that hold only numbers, and may be NULL. */
CsvNumbers *csv_numbers_new(CsvText table, const bool *measured, int count);
void csv_numbers_free(CsvNumbers *numbers);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CsvNumbers, csv_numbers_free)

/* Reads the number at the start of a cell, and returns what follows it. Returns NULL if there is no
 * number, or if it is unclear which one is meant. */
const char *csv_numbers_scan(CsvNumbers *numbers, int column, const char *cell, double *number);
/* Returns whether all of the cell is a number. */
bool csv_numbers_read(CsvNumbers *numbers, int column, const char *cell, double *number);
/* Reads a parameter's value. Fails for a number that could mean two things. */
bool csv_numbers_read_value(CsvNumbers *numbers, int column, const char *cell, Value *value,
                            GError **error);
/* Counts the cells of a column that are numbers. */
int csv_numbers_count(CsvNumbers *numbers, int column);

/* The end of a message about a cell that csv_numbers_scan finds unclear. */
#define CSV_UNCLEAR_NUMBER                                                                         \
    "may have a decimal mark or a thousands separator; write all numbers with one decimal mark "   \
    "and no separator"
