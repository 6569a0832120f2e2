#include "shell/editor.h"

#include <histedit.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>

#include "shell/complete.h"
#include "shell/signals.h"
#include "shell/statements.h"

enum { HISTORY_SIZE = 2000, PROMPT_WIDTH = 5, MOST_LISTED = 100 };

typedef struct {
    session *session;
    splitter splitter;
    EditLine *line;
    FILE *terminal; /* Where the line is shown. */
    extent size;
    bool hidden;
    History *history;
    text history_path; /* Empty if none is kept. */
} editor;

static editor *editor_of(EditLine *line) {
    editor *e;
    el_get(line, EL_CLIENTDATA, &e);
    return e;
}

static char *prompt_text(EditLine *line) {
    return editor_of(line)->splitter.statement.size ? "...> " : "cql> ";
}

/* ---- Making way for results ---- */

static int lines_above_cursor(const editor *e) {
    const LineInfoW *info = el_wline(e->line);
    int lines = 0, column = PROMPT_WIDTH;
    for (const wchar_t *c = info->buffer; c < info->cursor; c++) {
        int width = wcwidth(*c) < 0 ? 1 : wcwidth(*c);
        column += width;
        if (*c == '\n' || column >= e->size.width) {
            lines++;
            column = *c != '\n' && column > e->size.width ? width : 0;
        }
    }
    return lines;
}

static void hide_line(void *context) {
    editor *e = context;
    if (e->hidden)
        return;
    e->hidden = true;
    int lines = lines_above_cursor(e);
    if (!terminal_can_redraw(fileno(e->terminal)))
        fputs("\n", e->terminal);
    else if (lines)
        fprintf(e->terminal, "\033[%dA\r\033[J", lines);
    else
        fputs("\r\033[J", e->terminal);
    fflush(e->terminal);
}

static void show_line(void *context) {
    editor *e = context;
    if (e->hidden)
        el_set(e->line, EL_REFRESH);
    e->hidden = false;
}

static void follow_resize(editor *e) {
    extent size = terminal_size(fileno(e->terminal));
    if (size.width == e->size.width && size.height == e->size.height)
        return;
    e->size = size;
    hide_line(e);
    el_resize(e->line);
}

/* ---- Keys ---- */

/* Serves standing queries until a byte is typed. Returns 1, 0 at the end of input, or -1. */
static int read_byte(editor *e, char *byte) {
    session *s = e->session;
    screen *out = &s->display.screen;
    out->prompt = (prompt){hide_line, show_line, e};
    bool ready = false;
    while (!ready && !signals_stop() && !s->quitting) {
        ready = session_wait(s, STDIN_FILENO);
        follow_resize(e);
        show_line(e);
    }
    out->prompt = (prompt){0};
    return ready ? (int)read(STDIN_FILENO, byte, 1) : -1;
}

static int read_key(EditLine *line, wchar_t *key) {
    mbstate_t state = {0};
    for (;;) {
        char byte;
        int got = read_byte(editor_of(line), &byte);
        if (got <= 0)
            return got;
        size_t size = mbrtowc(key, &byte, 1, &state);
        if (size == (size_t)-1)
            state = (mbstate_t){0};
        else if (size != (size_t)-2)
            return 1;
    }
}

static void list_completions(editor *e, const completions *c) {
    int count = c->count < MOST_LISTED ? c->count : MOST_LISTED, widest = 0;
    for (int i = 0; i < count; i++) {
        int width = text_width(c->words[i], strlen(c->words[i]));
        widest = width > widest ? width : widest;
    }
    int across = e->size.width / (widest + 2) > 0 ? e->size.width / (widest + 2) : 1;
    text list = {0};
    for (int i = 0; i < count; i++) {
        int width = text_add_clipped(&list, c->words[i], strlen(c->words[i]), widest);
        if (i + 1 < count && (i + 1) % across == 0)
            text_put(&list, "\n");
        else if (i + 1 < count)
            text_repeat(&list, " ", widest + 2 - width);
    }
    if (count < c->count)
        text_print(&list, "\nand %d more", c->count - count);
    hide_line(e);
    screen_say(&e->session->display.screen, "%s", list.bytes);
    show_line(e);
    text_free(&list);
}

static void replace_word(EditLine *line, const char *cursor, const completions *c) {
    int characters = 0;
    for (const char *at = cursor - c->typed; at < cursor; at++)
        characters += (*at & 0xC0) != 0x80;
    el_deletestr(line, characters);
    c->words[0][c->shared] = '\0';
    el_insertstr(line, c->words[0]);
}

static unsigned char on_tab(EditLine *line, wint_t key) {
    (void)key;
    editor *e = editor_of(line);
    const LineInfo *info = el_line(line);
    text before = {0}, statement = {0};
    text_put(&before, text_string(&e->splitter.statement));
    text_add(&before, info->buffer, info->cursor - info->buffer);
    text_print(&statement, "%s%.*s", before.bytes, (int)(info->lastchar - info->cursor),
               info->cursor);
    unsigned char outcome = CC_REFRESH;
    if (strspn(info->buffer, " ") >= (size_t)(info->cursor - info->buffer)) {
        el_insertstr(line, "  "); /* Indentation, typed or pasted. */
    } else {
        completions c = complete(e->session, before.bytes, statement.bytes);
        if (c.count == 1 || (c.count && c.shared > c.typed))
            replace_word(line, before.bytes + before.size, &c);
        else if (c.count)
            list_completions(e, &c);
        else
            outcome = CC_REFRESH_BEEP;
        completions_free(&c);
    }
    text_free(&before);
    text_free(&statement);
    return outcome;
}

/* ---- History ---- */

static void open_history(editor *e) {
    HistEvent event;
    e->history = or_give_up(history_init());
    history(e->history, &event, H_SETSIZE, HISTORY_SIZE);
    history(e->history, &event, H_SETUNIQUE, 1);
    const char *chosen = getenv("CQL_HISTORY"), *home = getenv("HOME");
    if (chosen)
        text_put(&e->history_path, chosen);
    else if (home)
        text_print(&e->history_path, "%s/.cql_history", home);
    if (e->history_path.size)
        history(e->history, &event, H_LOAD, e->history_path.bytes);
}

/* The lines of one statement make one entry. It is saved before it runs, in case it never ends. */
static void remember(editor *e, const char *line, size_t size) {
    bool continues = e->splitter.statement.size;
    if (!continues && strspn(line, " \t") >= size)
        return;
    text entry = {0}, whole = {0};
    text_print(&entry, "%s%.*s", continues ? "\n" : "", (int)size, line);
    text_print(&whole, "%s%.*s", text_string(&e->splitter.statement), (int)size, line);
    cql_hide_secrets(whole.bytes, entry.bytes + continues);
    text_free(&whole);
    HistEvent event;
    history(e->history, &event, H_FIRST);
    history(e->history, &event, continues ? H_ADD : H_ENTER, entry.bytes);
    if (e->history_path.size)
        history(e->history, &event, H_SAVE, e->history_path.bytes);
    text_free(&entry);
}

/* ---- The loop ---- */

static void open_line(editor *e) {
    e->terminal = isatty(STDOUT_FILENO) ? stdout : stderr;
    e->size = terminal_size(fileno(e->terminal));
    e->line = or_give_up(el_init("cql", stdin, e->terminal, stderr));
    el_set(e->line, EL_CLIENTDATA, e);
    el_set(e->line, EL_EDITOR, "emacs");
    el_set(e->line, EL_PROMPT, prompt_text);
    el_set(e->line, EL_HIST, history, e->history);
    el_wset(e->line, EL_GETCFN, read_key);
    /* The narrow form of this call leaks its names. */
    el_wset(e->line, EL_ADDFN, L"cql-complete", L"Complete a word", on_tab);
    static const char *const KEYS[][2] = {
        {"^I", "cql-complete"},        {"^R", "em-inc-search-prev"},
        {"^W", "ed-delete-prev-word"}, {"\033[3~", "ed-delete-next-char"},
        {"\033[1~", "ed-move-to-beg"}, {"\033[4~", "ed-move-to-end"},
        {"\033[1;5D", "ed-prev-word"}, {"\033[1;5C", "em-next-word"}};
    for (int i = 0; i < COUNT(KEYS); i++)
        el_set(e->line, EL_BIND, KEYS[i][0], KEYS[i][1], NULL);
    el_source(e->line, NULL);
}

static void take_line(editor *e) {
    session *s = e->session;
    int count;
    const char *line = el_gets(e->line, &count);
    display_leave_footer(&s->display);
    if (line) {
        size_t size = strlen(line);
        size -= size && line[size - 1] == '\n';
        remember(e, line, size);
        s->display.has_printed &= !s->display.screen.terminal; /* The prompt parts results. */
        statements_take(&e->splitter, line, size);
    } else {
        bool cancelled = signals_stop() == SIGINT;
        fputs(cancelled ? "^C\n" : "\n", e->terminal);
        fflush(e->terminal);
        text_truncate(&e->splitter.statement, 0);
        s->quitting |= !cancelled;
    }
    signals_carry_on();
}

void editor_run(session *s) {
    editor e = {.session = s, .splitter.session = s};
    terminal_use_utf8();
    terminal_remember(STDIN_FILENO);
    open_history(&e);
    open_line(&e);
    screen_say(&s->display.screen, "cql %s. End a statement with ; or type .help", cql_version());
    while (!s->quitting && !signals_stop()) {
        s->display.next_frame = 0; /* What a statement has changed is shown before the prompt. */
        signals_beat(display_refresh(&s->display));
        take_line(&e);
    }
    session_check(s, cql_stop(s->db, 0));
    el_end(e.line);
    history_end(e.history);
    text_free(&e.history_path);
    text_free(&e.splitter.statement);
}
