/* A signal handler only writes its number to a pipe, which terminal_wait polls together with the
 * keyboard. A zero byte in that pipe just wakes the loop. Crashes are the exception: their handler
 * restores the terminal itself, and then raises the signal again. */
#include "ui/terminal.h"

#include <curses.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "base/error.h"
#include "base/spawn.h"

enum { ESCAPE = 27, DELETE = 127, ESCAPE_WAIT_MS = 25 };

/* This file parses mouse reports itself, because curses drops some of those that arrive
 * together. */
enum { KEY_SGR_MOUSE = KEY_MAX + 1000, KEY_X10_MOUSE };
enum { BUTTON_LEFT = 0, WHEEL_UP = 64, WHEEL_DOWN = 65, X10_OFFSET = 32 };
static const char mouse_on[] = "\033[?1000h\033[?1006h", mouse_off[] = "\033[?1006l\033[?1000l";

static SCREEN *screen;
static bool has_mouse_support;
static int signal_pipe[2];

/* A crash handler cannot call curses, so the modes and escapes that restore the terminal are saved
 * in advance. */
static struct termios shell_modes;
static char shell_escapes[256];
static struct sigaction saved_actions[NSIG];

static void forward_signal(int number)
{
    unsigned char byte = (unsigned char)number;
    (void)!write(signal_pipe[1], &byte, 1);
}

static void restore_and_crash(int number)
{
    tcsetattr(STDIN_FILENO, TCSANOW, &shell_modes);
    (void)!write(STDOUT_FILENO, shell_escapes, strlen(shell_escapes));
    sigaction(number, &saved_actions[number], NULL);
    (void)raise(number);
}

static void catch_signals(const int *numbers, void (*handler)(int))
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART};
    for (; *numbers; numbers++)
        sigaction(*numbers, &action, &saved_actions[*numbers]);
}

static void prepare_for_crash(void)
{
    static const char *const capabilities[] = {"sgr0", "cnorm", "rmkx", "rmcup"};
    for (size_t i = 0; i < G_N_ELEMENTS(capabilities); i++) {
        const char *escape = tigetstr(capabilities[i]);
        if (escape && !strstr(escape, "$<"))
            g_strlcat(shell_escapes, escape, sizeof shell_escapes);
    }
    g_strlcat(shell_escapes, has_mouse_support ? mouse_off : "", sizeof shell_escapes);
    catch_signals((int[]){SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, 0}, restore_and_crash);
}

static void report_mouse(bool on)
{
    (void)fputs(!has_mouse_support ? "" : on ? mouse_on : mouse_off, stdout);
    (void)fflush(stdout);
}

static void enable_mouse(void)
{
    has_mouse_support = tigetstr("kmous") != NULL;
    define_key(NULL, KEY_MOUSE);
    define_key("\033[<", KEY_SGR_MOUSE);
    if (has_mouse_support)
        define_key("\033[M", KEY_X10_MOUSE);
    report_mouse(true);
}

/* A wheel brings the common terminals' descriptions, for a system that has none. Curses learns of
 * them only from the environment. That is swapped and not edited, and the copy is kept, because
 * other threads may be reading it. */
static SCREEN *open_with_bundled_terminfo(void)
{
    static GStrv copy;
    g_autofree char *self = g_file_read_link(SPAWN_SELF, NULL);
    if (!self)
        return NULL;
    g_autofree char *folder = g_canonicalize_filename("../../libexec/kbench/terminfo", self);
    char **original = environ;
    copy = g_environ_setenv(g_get_environ(), "TERMINFO", folder, true);
    environ = copy;
    SCREEN *opened = newterm(NULL, stdout, stdin);
    environ = original;
    return opened;
}

bool terminal_open(GError **error)
{
    if (!isatty(STDOUT_FILENO) || tcgetattr(STDIN_FILENO, &shell_modes) != 0)
        return fail_input(error, "this needs a terminal; in a script or a pipe, use kbench");
    if (pipe2(signal_pipe, O_CLOEXEC | O_NONBLOCK) != 0)
        return fail_work(error, "cannot make a pipe: %s", g_strerror(errno));
    catch_signals((int[]){SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGWINCH, SIGTSTP, 0}, forward_signal);

    screen = newterm(NULL, stdout, stdin);
    if (!screen)
        screen = open_with_bundled_terminfo();
    if (!screen || !tigetstr("cup")) {
        const char *name = g_getenv("TERM");
        terminal_close();
        return fail_input(error, "cannot draw on a terminal of type '%s' (try TERM=xterm)",
                          name ? name : "");
    }
    cbreak();
    noecho();
    nonl();
    keypad(stdscr, true);
    nodelay(stdscr, true);
    set_escdelay(ESCAPE_WAIT_MS);
    enable_mouse();
    prepare_for_crash();
    return true;
}

void terminal_close(void)
{
    if (!screen)
        return;
    /* A lost terminal sends SIGHUP more than once, and the later ones must not interrupt the
     * exit. */
    sigset_t hang_up;
    sigemptyset(&hang_up);
    sigaddset(&hang_up, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &hang_up, NULL);
    report_mouse(false);
    endwin();
    delscreen(g_steal_pointer(&screen));
}

static void fit_to_window(void)
{
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row && size.ws_col)
        resize_term(size.ws_row, size.ws_col);
    clearok(curscr, true);
}

static void suspend_curses(void)
{
    report_mouse(false);
    endwin();
    sigaction(SIGTSTP, &saved_actions[SIGTSTP], NULL);
}

static void resume_curses(void)
{
    catch_signals((int[]){SIGTSTP, 0}, forward_signal);
    refresh();
    report_mouse(true);
    fit_to_window();
}

static const char *name_of_key(bool is_function, wint_t code)
{
    static const struct {
        bool is_function;
        wint_t code;
        const char *name;
    } names[] = {
        {true, KEY_UP, "up"},         {true, KEY_DOWN, "down"},
        {true, KEY_LEFT, "left"},     {true, KEY_RIGHT, "right"},
        {true, KEY_PPAGE, "pgup"},    {true, KEY_NPAGE, "pgdn"},
        {true, KEY_HOME, "home"},     {true, KEY_END, "end"},
        {true, KEY_BTAB, "backtab"},  {true, KEY_DC, "delete"},
        {true, KEY_ENTER, "enter"},   {true, KEY_BACKSPACE, "backspace"},
        {false, '\r', "enter"},       {false, '\n', "enter"},
        {false, '\t', "tab"},         {false, ' ', "space"},
        {false, ESCAPE, "esc"},       {false, '\b', "backspace"},
        {false, DELETE, "backspace"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (names[i].is_function == is_function && names[i].code == code)
            return names[i].name;
    }
    return is_function ? "unknown" : NULL;
}

/* `column` and `row` count from 1. */
static InputEvent mouse_event(int button, int column, int row)
{
    if (button == WHEEL_UP)
        return (InputEvent){.kind = EVENT_WHEEL, .key = "up"};
    if (button == WHEEL_DOWN)
        return (InputEvent){.kind = EVENT_WHEEL, .key = "down"};
    return (InputEvent){
        .kind = button == BUTTON_LEFT ? EVENT_CLICK : EVENT_NONE, .x = column - 1, .y = row - 1};
}

static int read_report_byte(void)
{
    timeout(ESCAPE_WAIT_MS);
    int byte = getch();
    nodelay(stdscr, true);
    return byte;
}

/* An SGR report is BUTTON;COLUMN;ROW, followed by M for a press or m for a release. */
static InputEvent read_sgr_mouse(void)
{
    int numbers[3] = {0};
    size_t at = 0;
    for (;;) {
        int byte = read_report_byte();
        if (byte >= '0' && byte <= '9')
            numbers[at] = MIN(numbers[at] * 10 + byte - '0', G_MAXINT16);
        else if (byte == 'M' && at == 2)
            return mouse_event(numbers[0], numbers[1], numbers[2]);
        else if (byte != ';' || ++at == G_N_ELEMENTS(numbers))
            return (InputEvent){.kind = EVENT_NONE};
    }
}

/* An X10 report has the same three numbers, in one byte each. */
static InputEvent read_x10_mouse(void)
{
    int numbers[3];
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        numbers[i] = read_report_byte() - X10_OFFSET;
    return mouse_event(numbers[0], numbers[1], numbers[2]);
}

static InputEvent read_key(void)
{
    wint_t code;
    int kind = get_wch(&code);
    if (kind == ERR)
        return (InputEvent){.kind = EVENT_NONE};
    if (kind == KEY_CODE_YES && code == KEY_RESIZE)
        return (InputEvent){.kind = EVENT_RESIZE};
    if (kind == KEY_CODE_YES && code == KEY_SGR_MOUSE)
        return read_sgr_mouse();
    if (kind == KEY_CODE_YES && code == KEY_X10_MOUSE)
        return read_x10_mouse();

    InputEvent event = {.kind = EVENT_KEY};
    const char *name = name_of_key(kind == KEY_CODE_YES, code);
    if (name)
        g_strlcpy(event.key, name, sizeof event.key);
    else if (code < ' ')
        g_snprintf(event.key, sizeof event.key, "^%c", (char)('@' + code));
    else
        g_unichar_to_utf8(code, event.key);
    return event;
}

static InputEvent read_signal(void)
{
    unsigned char number;
    if (read(signal_pipe[0], &number, 1) != 1 || !number)
        return (InputEvent){.kind = EVENT_NONE};
    if (number == SIGTSTP) {
        suspend_curses();
        (void)raise(SIGTSTP);
        resume_curses();
    } else if (number == SIGWINCH) {
        fit_to_window();
    } else {
        return (InputEvent){.kind = EVENT_END, .signal = number};
    }
    return (InputEvent){.kind = EVENT_RESIZE};
}

InputEvent terminal_wait(double seconds)
{
    /* Curses may hold keys that it has already read, which poll cannot see. */
    InputEvent event = read_key();
    if (event.kind != EVENT_NONE)
        return event;

    struct pollfd sources[] = {{signal_pipe[0], POLLIN, 0}, {STDIN_FILENO, POLLIN, 0}};
    poll(sources, G_N_ELEMENTS(sources), (int)ceil(MAX(seconds, 0) * 1e3));
    if (sources[0].revents)
        return read_signal();
    if (sources[1].revents & (POLLHUP | POLLERR | POLLNVAL))
        return (InputEvent){.kind = EVENT_END, .signal = SIGHUP};
    return read_key();
}

void terminal_wake(void)
{
    forward_signal(0);
}

/* A Ctrl-C that was typed at the other program also reached this one, and must not end it. */
static void discard_interrupts(void)
{
    unsigned char numbers[64];
    ssize_t count = read(signal_pipe[0], numbers, sizeof numbers);
    for (ssize_t i = 0; i < count; i++) {
        if (numbers[i] != SIGINT && numbers[i] != SIGQUIT)
            forward_signal(numbers[i]);
    }
}

bool terminal_run(char **argv, GError **error)
{
    suspend_curses();
    bool ran = g_spawn_sync(NULL, argv, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_CHILD_INHERITS_STDIN,
                            NULL, NULL, NULL, NULL, NULL, error);
    discard_interrupts();
    resume_curses();
    return ran;
}

void terminal_copy(const char *text)
{
    g_autofree char *encoded = g_base64_encode((const guchar *)text, strlen(text));
    printf("\033]52;c;%s\a", encoded);
    (void)fflush(stdout);
}
