// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/tui/terminal.h"

#define NCURSES_NOMACROS
#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <fcntl.h>
#include <signal.h>
#include <term.h>
#include <termios.h>
#include <unistd.h>
#include <wchar.h>

#include "util/base/error.h"

/* How long a lone Esc waits to see whether it starts an arrow key's sequence. */
#define ESCAPE_DELAY_MS 25
/* A resize that comes just before ncurses starts to wait is only seen when it wakes. */
#define WAKE_MS 500
#define DEFAULT_COLOUR (-1)
#define MARK_BACKGROUND 240

static const int fatal_signals[] = { SIGHUP,  SIGINT,  SIGQUIT, SIGILL,	 SIGTRAP, SIGABRT,
				     SIGBUS,  SIGFPE,  SIGUSR1, SIGSEGV, SIGUSR2, SIGPIPE,
				     SIGALRM, SIGTERM, SIGXCPU, SIGXFSZ, SIGSYS };

/* All that the signal handler needs, as it may not call into ncurses. */
static struct {
	struct termios modes;
	char reset[256];
	struct sigaction before[NSIG];
} rescue;

struct terminal {
	SCREEN *screen;
	FILE *keyboard;
	bool has_colour, has_unicode;
};

static const struct {
	short colour, rich_colour; /* among 8, and among 256 */
	attr_t attributes, without_colour;
} looks[LOOK_COUNT] = {
	[STYLE_PLAIN] = { DEFAULT_COLOUR, DEFAULT_COLOUR },
	[STYLE_DIM] = { DEFAULT_COLOUR, DEFAULT_COLOUR, A_DIM, A_DIM },
	[STYLE_HEADING] = { DEFAULT_COLOUR, DEFAULT_COLOUR, A_BOLD, A_BOLD },
	[STYLE_NAME] = { COLOR_CYAN, COLOR_CYAN },
	[STYLE_NOTICE] = { COLOR_MAGENTA, COLOR_MAGENTA },
	[STYLE_WARM] = { COLOR_YELLOW, COLOR_YELLOW },
	[STYLE_HOT] = { COLOR_RED, COLOR_RED, A_BOLD, A_BOLD },
	[LOOK_HEAT] = { COLOR_BLUE, 33 },
	{ COLOR_CYAN, 38 },
	{ COLOR_CYAN, 73 },
	{ COLOR_YELLOW, 143 },
	{ COLOR_YELLOW, 178 },
	{ COLOR_YELLOW, 208 },
	{ COLOR_RED, 202 },
	{ COLOR_RED, 196 },
};

/* Standard input may be the recording. */
static FILE *open_keyboard(void)
{
	return isatty(STDIN_FILENO) ? fdopen(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0), "r")
				    : fopen("/dev/tty", "re");
}

bool terminal_is_usable(GError **error)
{
	FILE *keyboard = open_keyboard();
	int status;

	if (!keyboard)
		return error_set(error, "there is no terminal to read keys from; use --stdio");
	fclose(keyboard);
	bool is_known = setupterm(NULL, STDOUT_FILENO, &status) == OK;
	bool moves_cursor = is_known && tigetstr("cup");

	if (is_known)
		del_curterm(cur_term);
	return moves_cursor ||
	       error_set(error, "cannot draw on a terminal of type '%s'; set TERM, or use --stdio",
			 g_getenv("TERM") ?: "");
}

static void restore_and_die(int number)
{
	tcsetattr(STDOUT_FILENO, TCSANOW, &rescue.modes);
	ssize_t written G_GNUC_UNUSED = write(STDOUT_FILENO, rescue.reset, strlen(rescue.reset));

	sigaction(number, &rescue.before[number], NULL);
	raise(number);
}

/* This comes before newterm(), which would take SIGINT and SIGTERM and turn them into exit(1). */
static void catch_signals(void)
{
	struct sigaction action = { .sa_handler = restore_and_die, .sa_flags = SA_ONSTACK };

	tcgetattr(STDOUT_FILENO, &rescue.modes);
	for (size_t i = 0; i < G_N_ELEMENTS(fatal_signals); i++) {
		int number = fatal_signals[i];

		sigaction(number, NULL, &rescue.before[number]);
		if (rescue.before[number].sa_handler != SIG_IGN)
			sigaction(number, &action, NULL);
	}
}

static void prepare_reset(void)
{
	static const char *const capabilities[] = { "sgr0", "cnorm", "rmkx", "rmcup" };

	g_strlcpy(rescue.reset, "\r\n", sizeof(rescue.reset));
	for (size_t i = 0; i < G_N_ELEMENTS(capabilities); i++) {
		/* What follows "$<" is a delay for tputs(), not something to send. */
		g_auto(GStrv) parts = g_strsplit(tigetstr(capabilities[i]) ?: "", "$<", 2);

		g_strlcat(rescue.reset, parts[0] ?: "", sizeof(rescue.reset));
	}
}

static short colour_pair(unsigned int look)
{
	return (short)(1 + (look & LOOK_MASK) + (look & LOOK_MARKED ? LOOK_COUNT : 0));
}

static bool start_colours(void)
{
	const char *no_colour = g_getenv("NO_COLOR");

	if ((no_colour && *no_colour) || !has_colors() || start_color() != OK ||
	    use_default_colors() != OK)
		return false;
	for (unsigned int look = 0; look < LOOK_COUNT; look++) {
		bool is_rich = COLORS >= 256;
		short colour = is_rich ? looks[look].rich_colour : looks[look].colour;

		init_pair(colour_pair(look), colour, DEFAULT_COLOUR);
		init_pair(colour_pair(look | LOOK_MARKED), colour,
			  is_rich ? MARK_BACKGROUND : DEFAULT_COLOUR);
	}
	return true;
}

struct terminal *terminal_create(GError **error)
{
	g_autoptr(terminal_t) terminal = g_new0(struct terminal, 1);

	catch_signals();
	terminal->keyboard = open_keyboard();
	terminal->screen = terminal->keyboard ? newterm(NULL, stdout, terminal->keyboard) : NULL;
	if (!terminal->screen) {
		error_set(error, "cannot set up the terminal; use --stdio");
		return NULL;
	}
	prepare_reset();
	cbreak();
	noecho();
	nonl();
	keypad(stdscr, TRUE);
	if (!g_getenv("ESCDELAY"))
		set_escdelay(ESCAPE_DELAY_MS);
	terminal->has_colour = start_colours();
	terminal->has_unicode = g_get_charset(NULL);
	return g_steal_pointer(&terminal);
}

void terminal_destroy(struct terminal *terminal)
{
	if (!terminal)
		return;
	if (terminal->screen) {
		endwin();
		delscreen(terminal->screen);
	}
	for (size_t i = 0; i < G_N_ELEMENTS(fatal_signals); i++)
		sigaction(fatal_signals[i], &rescue.before[fatal_signals[i]], NULL);
	if (terminal->keyboard)
		fclose(terminal->keyboard);
	g_free(terminal);
}

int terminal_width(const struct terminal *terminal)
{
	return COLS;
}

int terminal_height(const struct terminal *terminal)
{
	return LINES;
}

bool terminal_has_unicode(const struct terminal *terminal)
{
	return terminal->has_unicode;
}

void terminal_clear(struct terminal *terminal)
{
	werase(stdscr);
}

static void choose_look(const struct terminal *terminal, unsigned int look)
{
	attr_t attributes = terminal->has_colour ? looks[look & LOOK_MASK].attributes
						 : looks[look & LOOK_MASK].without_colour;

	if (look & LOOK_REVERSED)
		attributes = (attributes & ~A_DIM) | A_REVERSE;
	if (look & LOOK_FOUND)
		attributes = (attributes & ~A_DIM) ^ A_REVERSE;
	if (look & LOOK_MARKED)
		attributes = (attributes & ~A_DIM) | A_UNDERLINE;
	wattr_set(stdscr, attributes,
		  terminal->has_colour && !(look & LOOK_REVERSED) ? colour_pair(look) : 0, NULL);
}

int terminal_put(struct terminal *terminal, int y, int x, unsigned int look, const char *text,
		 int length)
{
	const char *end = text + (length < 0 ? strlen(text) : (size_t)length);

	if (wmove(stdscr, y, x) != OK)
		return x;
	choose_look(terminal, look);
	for (; text < end && x < COLS; text = g_utf8_next_char(text)) {
		wchar_t character = (wchar_t)g_utf8_get_char(text);

		if (wcwidth(character) < 0)
			character = L'?';
		x += wcwidth(character);
		if (x <= COLS)
			waddnwstr(stdscr, &character, 1);
	}
	return MIN(x, COLS);
}

void terminal_fill(struct terminal *terminal, int y, int x, unsigned int look)
{
	g_autofree char *spaces = g_strnfill(MAX(COLS - x, 0), ' ');

	terminal_put(terminal, y, x, look, spaces, -1);
}

void terminal_show(struct terminal *terminal, int y, int x, bool shows_cursor)
{
	curs_set(shows_cursor);
	wmove(stdscr, y, x);
	wrefresh(stdscr);
}

void terminal_forget(struct terminal *terminal)
{
	clearok(curscr, TRUE);
}

static u32 translate_function_key(wint_t code)
{
	static const u32 meanings[][2] = {
		{ KEY_UP, PRESS_UP },	      { KEY_DOWN, PRESS_DOWN },
		{ KEY_LEFT, PRESS_LEFT },     { KEY_RIGHT, PRESS_RIGHT },
		{ KEY_PPAGE, PRESS_PAGE_UP }, { KEY_NPAGE, PRESS_PAGE_DOWN },
		{ KEY_HOME, PRESS_HOME },     { KEY_END, PRESS_END },
		{ KEY_ENTER, PRESS_ENTER },   { KEY_BACKSPACE, PRESS_BACKSPACE },
		{ KEY_BTAB, PRESS_BACK_TAB }, { KEY_F(1), PRESS_HELP },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(meanings); i++) {
		if (meanings[i][0] == code)
			return meanings[i][1];
	}
	return PRESS_NOTHING;
}

int terminal_keyboard(const struct terminal *terminal)
{
	return fileno(terminal->keyboard);
}

u32 terminal_read_key(struct terminal *terminal, int milliseconds)
{
	wint_t code;
	int kind;

	wtimeout(stdscr, milliseconds < 0 ? WAKE_MS : MIN(milliseconds, WAKE_MS));
	while ((kind = wget_wch(stdscr, &code)) == ERR) {
		if (!isatty(fileno(terminal->keyboard)))
			return PRESS_HANG_UP;
		if (milliseconds >= 0)
			return PRESS_TIME_OUT;
	}
	if (kind == KEY_CODE_YES)
		return translate_function_key(code);
	if (code == '\r' || code == '\n')
		return PRESS_ENTER;
	if (code == '\b' || code == 0x7f)
		return PRESS_BACKSPACE;
	return g_unichar_validate(code) ? code : PRESS_NOTHING;
}
