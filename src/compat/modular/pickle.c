#include "compat/modular/pickle.h"

#include <math.h>
#include <string.h>

/* These are opcodes of protocol 2, under their names in Python's pickletools. */
enum {
    PROTO = 0x80,
    STOP = '.',
    MARK = '(',
    NONE = 'N',
    LONG1 = 0x8a,
    BINFLOAT = 'G',
    BINUNICODE = 'X',
    LIST = 'l',
    TUPLE3 = 0x87,
    DICT = 'd',
    GLOBAL = 'c',
    REDUCE = 'R',
};

static void write_text(FILE *out, const char *text)
{
    g_autofree char *mended = g_utf8_validate(text, -1, NULL) ? NULL : g_utf8_make_valid(text, -1);
    text = mended ? mended : text;
    guint32 size = GUINT32_TO_LE(strlen(text));
    putc(BINUNICODE, out);
    fwrite(&size, sizeof size, 1, out);
    fputs(text, out);
}

static void write_number(FILE *out, Value value)
{
    guint64 bits;
    if (value.type == VALUE_INT) {
        bits = GUINT64_TO_LE(value.i);
        putc(LONG1, out);
        putc(sizeof bits, out);
    } else {
        double number = value.type == VALUE_FLOAT ? value.f : NAN;
        memcpy(&bits, &number, sizeof bits);
        bits = GUINT64_TO_BE(bits);
        putc(BINFLOAT, out);
    }
    fwrite(&bits, sizeof bits, 1, out);
}

static void write_rows(FILE *out, DataFrame *frame)
{
    putc(MARK, out);
    dataframe_rewind(frame);
    for (const Value *row; (row = dataframe_next(frame));) {
        putc(MARK, out);
        for (int i = 0; i < dataframe_width(frame); i++) {
            if (row[i].type == VALUE_TEXT)
                write_text(out, row[i].text);
            else
                write_number(out, row[i]);
        }
        putc(LIST, out);
    }
    putc(LIST, out);
}

void pickle_begin(FILE *out)
{
    putc(PROTO, out);
    putc(2, out);
    putc(MARK, out);
}

void pickle_put_text(FILE *out, const char *key, const char *text)
{
    write_text(out, key);
    write_text(out, text);
}

/* When it is loaded, this calls DataFrame(rows, None, names). */
void pickle_put_frame(FILE *out, const char *key, DataFrame *frame)
{
    write_text(out, key);
    fprintf(out, "%cpandas\nDataFrame\n", GLOBAL);
    write_rows(out, frame);
    putc(NONE, out);
    putc(MARK, out);
    for (int i = 0; i < dataframe_width(frame); i++)
        write_text(out, dataframe_name(frame, i));
    putc(LIST, out);
    putc(TUPLE3, out);
    putc(REDUCE, out);
}

void pickle_end(FILE *out)
{
    putc(DICT, out);
    putc(STOP, out);
}
