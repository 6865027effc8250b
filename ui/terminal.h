/* Sets up the terminal, waits for input from it, and restores it however the program ends. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
    EVENT_NONE,
    EVENT_KEY,
    EVENT_CLICK,
    EVENT_WHEEL,
    EVENT_RESIZE,
    EVENT_END
} InputEventKind;

typedef struct {
    InputEventKind kind;
    char key[12]; /* one character in UTF-8, or a name: "enter", "space", "pgdn", "^U" */
    int x, y;     /* the clicked cell; the wheel sets `key` to "up" or "down" */
    int signal;   /* the signal behind an EVENT_END */
} InputEvent;

bool terminal_open(GError **error);
void terminal_close(void);

/* Sleeps until there is an event, for at most `seconds`. */
InputEvent terminal_wait(double seconds);
/* Interrupts terminal_wait. Any thread may call it. */
void terminal_wake(void);
/* Hands the terminal to a program, and waits for that program to end. */
bool terminal_run(char **argv, GError **error);
/* Copies text to the clipboard with OSC 52, which also works over ssh. */
void terminal_copy(const char *text);
