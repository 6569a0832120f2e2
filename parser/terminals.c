/* terminals.c: keywords, and the look-ahead that keeps them usable as names.
 *
 * The grammar takes a soft keyword as a name wherever the keyword could not stand. Where both
 * could, as with `cast` or `window`, the neighbouring tokens decide, here. */
#include "parser/terminals.h"

#include "core/number/number.h"
#include "parser/build_match.h"
#include "parser/parser.h"

static const terminal keywords[] = {
    {"after", TK_AFTER, WORD_SOFT},
    {"all", TK_ALL, WORD_RESERVED},
    {"analyze", TK_ANALYZE, WORD_SOFT},
    {"and", TK_AND, WORD_RESERVED},
    {"anti", TK_ANTI, WORD_SOFT},
    {"any", TK_ANY, WORD_SOFT},
    {"as", TK_AS, WORD_RESERVED},
    {"asc", TK_ASC, WORD_SOFT},
    {"asof", TK_ASOF, WORD_SOFT},
    {"at", TK_AT, WORD_SOFT},
    {"between", TK_BETWEEN, WORD_RESERVED},
    {"brooklet", TK_BROOKLET, WORD_SOFT},
    {"by", TK_BY, WORD_SOFT},
    {"case", TK_CASE, WORD_RESERVED},
    {"cast", TK_CAST, WORD_SOFT},
    {"check", TK_CHECK, WORD_SOFT},
    {"constraint", TK_CONSTRAINT, WORD_SOFT},
    {"copy", TK_COPY, WORD_SOFT},
    {"create", TK_CREATE, WORD_SOFT},
    {"cross", TK_CROSS, WORD_OPENER},
    {"current", TK_CURRENT, WORD_SOFT},
    {"date", TK_TIME_PREFIX, WORD_SOFT},
    {"def", TK_ID, WORD_SOFT},
    {"define", TK_DEFINE, WORD_SOFT},
    {"desc", TK_DESC, WORD_SOFT},
    {"distinct", TK_DISTINCT, WORD_RESERVED},
    {"dot", TK_DOT, WORD_SOFT},
    {"drop", TK_DROP, WORD_SOFT},
    {"dstream", TK_STREAM_OP, WORD_SOFT},
    {"else", TK_ELSE, WORD_RESERVED},
    {"end", TK_END, WORD_SOFT},
    {"escape", TK_ESCAPE, WORD_OPENER},
    {"except", TK_EXCEPT, WORD_RESERVED},
    {"exclude", TK_EXCLUDE, WORD_SOFT},
    {"exists", TK_EXISTS, WORD_RESERVED},
    {"explain", TK_EXPLAIN, WORD_SOFT},
    {"extract", TK_EXTRACT, WORD_SOFT},
    {"fetch", TK_FETCH, WORD_SOFT},
    {"filter", TK_FILTER, WORD_SOFT},
    {"first", TK_FIRST, WORD_SOFT},
    {"following", TK_FOLLOWING, WORD_SOFT},
    {"for", TK_FOR, WORD_SOFT},
    {"foreign", TK_FOREIGN, WORD_SOFT},
    {"from", TK_FROM, WORD_RESERVED},
    {"full", TK_FULL, WORD_OPENER},
    {"group", TK_GROUP, WORD_OPENER},
    {"grouping", TK_GROUPING_SETS, WORD_SOFT},
    {"groups", TK_GROUPS, WORD_SOFT},
    {"having", TK_HAVING, WORD_RESERVED},
    {"if", TK_IF, WORD_SOFT},
    {"ignore", TK_NULL_RULE, WORD_SOFT},
    {"ilike", TK_ILIKE, WORD_OPENER},
    {"in", TK_IN, WORD_RESERVED},
    {"index", TK_INDEX, WORD_SOFT},
    {"inner", TK_INNER, WORD_OPENER},
    {"insert", TK_INSERT, WORD_SOFT},
    {"intersect", TK_INTERSECT, WORD_RESERVED},
    {"interval", TK_INTERVAL, WORD_SOFT},
    {"into", TK_INTO, WORD_SOFT},
    {"is", TK_IS, WORD_RESERVED},
    {"isnull", TK_ISNULL, WORD_RESERVED},
    {"istream", TK_STREAM_OP, WORD_SOFT},
    {"join", TK_JOIN, WORD_RESERVED},
    {"key", TK_KEY, WORD_SOFT},
    {"last", TK_LAST, WORD_SOFT},
    {"lateral", TK_LATERAL, WORD_SOFT},
    {"left", TK_LEFT, WORD_OPENER},
    {"like", TK_LIKE, WORD_OPENER},
    {"limit", TK_LIMIT, WORD_OPENER},
    {"match", TK_MATCH, WORD_SOFT},
    {"match_recognize", TK_MATCH_RECOGNIZE, WORD_SOFT},
    {"materialized", TK_MATERIALIZED, WORD_SOFT},
    {"measures", TK_MEASURES, WORD_SOFT},
    {"natural", TK_NATURAL, WORD_OPENER},
    {"next", TK_NEXT, WORD_SOFT},
    {"not", TK_NOT, WORD_RESERVED},
    {"notnull", TK_NOTNULL, WORD_RESERVED},
    {"now", TK_NOW, WORD_SOFT},
    {"null", TK_NULL, WORD_RESERVED},
    {"nulls", TK_NULLS, WORD_SOFT},
    {"offset", TK_OFFSET, WORD_OPENER},
    {"on", TK_ON, WORD_RESERVED},
    {"one", TK_ONE, WORD_SOFT},
    {"only", TK_ONLY, WORD_SOFT},
    {"or", TK_OR, WORD_RESERVED},
    {"order", TK_ORDER, WORD_OPENER},
    {"outer", TK_OUTER, WORD_OPENER},
    {"over", TK_OVER, WORD_SOFT},
    {"partition", TK_PARTITION, WORD_SOFT},
    {"past", TK_PAST, WORD_SOFT},
    {"pattern", TK_PATTERN, WORD_SOFT},
    {"per", TK_PER, WORD_SOFT},
    {"preceding", TK_PRECEDING, WORD_SOFT},
    {"primary", TK_PRIMARY, WORD_SOFT},
    {"qualify", TK_QUALIFY, WORD_OPENER},
    {"range", TK_RANGE, WORD_SOFT},
    {"references", TK_REFERENCES, WORD_SOFT},
    {"regexp", TK_REGEXP, WORD_OPENER},
    {"register", TK_CREATE, WORD_SOFT},
    {"relation", TK_TABLE, WORD_SOFT},
    {"replace", TK_REPLACE, WORD_SOFT},
    {"respect", TK_NULL_RULE, WORD_SOFT},
    {"right", TK_RIGHT, WORD_OPENER},
    {"row", TK_ROW, WORD_SOFT},
    {"rows", TK_ROWS, WORD_SOFT},
    {"rstream", TK_STREAM_OP, WORD_SOFT},
    {"select", TK_SELECT, WORD_RESERVED},
    {"semi", TK_SEMI, WORD_SOFT},
    {"session", TK_SESSION, WORD_SOFT},
    {"similar", TK_SIMILAR, WORD_SOFT},
    {"skip", TK_SKIP, WORD_SOFT},
    {"slide", TK_SLIDE, WORD_SOFT},
    {"some", TK_ANY, WORD_SOFT},
    {"stream", TK_STREAM, WORD_SOFT},
    {"table", TK_TABLE, WORD_SOFT},
    {"temp", TK_TEMPORARY, WORD_SOFT},
    {"temporary", TK_TEMPORARY, WORD_SOFT},
    {"then", TK_THEN, WORD_RESERVED},
    {"timestamp", TK_TIME_PREFIX, WORD_SOFT},
    {"timestamptz", TK_TIME_PREFIX, WORD_SOFT},
    {"to", TK_TO, WORD_SOFT},
    {"try_cast", TK_TRY_CAST, WORD_SOFT},
    {"unbounded", TK_UNBOUNDED, WORD_SOFT},
    {"union", TK_UNION, WORD_RESERVED},
    {"unique", TK_UNIQUE, WORD_SOFT},
    {"using", TK_USING, WORD_RESERVED},
    {"values", TK_VALUES, WORD_SOFT},
    {"view", TK_VIEW, WORD_SOFT},
    {"when", TK_WHEN, WORD_RESERVED},
    {"where", TK_WHERE, WORD_RESERVED},
    {"window", TK_WINDOW, WORD_SOFT},
    {"with", TK_WITH, WORD_OPENER},
    {"within", TK_WITHIN, WORD_SOFT},
};

static const terminal symbols[] = {
    {"(", TK_LP, WORD_RESERVED},          {")", TK_RP, WORD_RESERVED},
    {"[", TK_LB, WORD_RESERVED},          {"]", TK_RB, WORD_RESERVED},
    {",", TK_COMMA, WORD_RESERVED},       {".", TK_PERIOD, WORD_RESERVED},
    {":", TK_COLON, WORD_RESERVED},       {"::", TK_COLONS, WORD_RESERVED},
    {"+", TK_PLUS, WORD_RESERVED},        {"-", TK_MINUS, WORD_RESERVED},
    {"*", TK_STAR, WORD_RESERVED},        {"/", TK_SLASH, WORD_RESERVED},
    {"%", TK_PERCENT, WORD_RESERVED},     {"||", TK_CONCAT, WORD_RESERVED},
    {"=", TK_EQ, WORD_RESERVED},          {"==", TK_EQ, WORD_RESERVED},
    {"<>", TK_NE, WORD_RESERVED},         {"!=", TK_NE, WORD_RESERVED},
    {"<", TK_LT, WORD_RESERVED},          {"<=", TK_LE, WORD_RESERVED},
    {">", TK_GT, WORD_RESERVED},          {">=", TK_GE, WORD_RESERVED},
    {"&", TK_AMPERSAND, WORD_RESERVED},   {"|", TK_BAR, WORD_RESERVED},
    {"<<", TK_SHIFT_LEFT, WORD_RESERVED}, {">>", TK_SHIFT_RIGHT, WORD_RESERVED},
    {"~", TK_TILDE, WORD_RESERVED},       {"!~", TK_NOT_TILDE, WORD_RESERVED},
    {"->", TK_ARROW, WORD_RESERVED},      {"->>", TK_LONG_ARROW, WORD_RESERVED},
    {"**", TK_POWER, WORD_RESERVED},      {"^", TK_POWER, WORD_RESERVED},
    {"//", TK_SLASHES, WORD_RESERVED},
};

const char *keyword_at(int index) {
    return (size_t)index < COUNT_OF(keywords) ? keywords[index].text : NULL;
}

const terminal *terminal_at(int index) {
    if ((size_t)index < COUNT_OF(keywords))
        return &keywords[index];
    size_t symbol = (size_t)index - COUNT_OF(keywords);
    return symbol < COUNT_OF(symbols) ? &symbols[symbol] : NULL;
}

const terminal *terminal_of(const token *t) {
    if (t->kind != TOKEN_WORD && t->kind != TOKEN_SYMBOL)
        return NULL;
    const terminal *table = t->kind == TOKEN_WORD ? keywords : symbols;
    size_t count = t->kind == TOKEN_WORD ? COUNT_OF(keywords) : COUNT_OF(symbols);
    char first = ascii_lower(*span_text(t->at));
    for (size_t i = 0; i < count; i++)
        if (table[i].text[0] == first && token_is(t, table[i].text))
            return &table[i];
    return NULL;
}

static int plain_code(const token *t) {
    const terminal *known = terminal_of(t);
    if (known)
        return known->code;
    switch (t->kind) {
    case TOKEN_WORD: return TK_ID;
    case TOKEN_QUOTED_NAME: return TK_QUOTED;
    case TOKEN_STRING: return TK_STRING;
    case TOKEN_NUMBER: return TK_NUMBER;
    case TOKEN_SUFFIXED: return TK_DURATION;
    default: return TK_ILLEGAL;
    }
}

bool could_be_name(const token *t) {
    const terminal *known = terminal_of(t);
    return t->kind == TOKEN_QUOTED_NAME ||
           (t->kind == TOKEN_WORD && (!known || known->class != WORD_RESERVED));
}

/* In `interval '5' day` a unit follows; in `interval '5 days' day` an alias does. */
static bool lacks_unit(const token *amount) {
    double number;
    return amount->kind == TOKEN_NUMBER ||
           (amount->kind == TOKEN_STRING &&
            parse_real(span_text(amount->at) + 1, amount->at.length - 2, &number));
}

/* Up to two tokens on each side of a word; `none` stands for those that are missing. */
typedef struct {
    const token *second_before, *before, *next, *second_next;
} neighbours;

/* `select istream(a, b) from`, and the same without its parentheses, have their own terminals. */
static int stream_operator_code(neighbours n) {
    bool heads_select = n.before->code == TK_SELECT ||
                        (n.before->code == TK_DISTINCT && n.second_before->code == TK_SELECT);
    if (n.next->code == TK_LP)
        return heads_select ? TK_SELECT_STREAM : TK_STREAM_OP;
    bool items_follow = n.next->code == TK_DISTINCT || could_be_name(n.next) ||
                        (n.next->code == TK_STAR && n.second_next->code == TK_FROM);
    return heads_select && items_follow ? TK_BARE_STREAM : TK_ID;
}

static bool acts_as_keyword(const token *t, neighbours n) {
    int next = n.next->code;
    switch (t->code) {
    case TK_CAST:
    case TK_TRY_CAST: return next == TK_LP;
    case TK_ILIKE:
        return next == TK_STRING || next == TK_NUMBER || next == TK_NULL || next == TK_LP ||
               next == TK_CASE || (could_be_name(n.next) && !token_is_any(n.next, "limit order"));
    case TK_AT: return token_is(n.next, "time") && token_is(n.second_next, "zone");
    case TK_EXTRACT:
        return next == TK_LP && n.second_next->code && n.second_next[1].code == TK_FROM;
    case TK_SEMI:
    case TK_ANTI: return next == TK_JOIN && !token_is_any(n.before, "as from join , =");
    case TK_LATERAL:
        return token_is_any(n.next, "unnest range generate_series") && n.second_next->code == TK_LP;
    case TK_ANY:
        return token_is_any(n.before, "= == <> != < <= > >=") && next == TK_LP &&
               token_is_any(n.second_next, "select from with values istream dstream rstream");
    case TK_VALUES: return next == TK_LP || n.before->code != TK_LP;
    case TK_FETCH: return token_is_any(n.next, "first next") && n.second_next->code == TK_NUMBER;
    case TK_SIMILAR: return next == TK_TO && n.before->code != TK_COPY;
    case TK_GROUPING_SETS: return token_is(n.next, "sets") && n.second_next->code == TK_LP;
    case TK_CHECK: return next == TK_LP;
    case TK_MATCH_RECOGNIZE: return next == TK_LP;
    case TK_CONSTRAINT:
        return could_be_name(n.next) &&
               token_is_any(n.second_next, "primary unique foreign references check");
    case TK_FILTER: return n.before->code == TK_RP && next == TK_LP;
    case TK_OVER:
        return (n.before->code == TK_RP || n.second_before->code == TK_OUTER_NULL_RULE) &&
               (next == TK_LP || could_be_name(n.next));
    case TK_NULL_RULE: return next == TK_NULLS && n.second_next->code == TK_RP;
    case TK_ASOF:
        return token_is_any(n.next, "join inner left right full") &&
               !token_is_any(n.before, "from join as , ( = .");
    case TK_WINDOW: return could_be_name(n.next) && n.second_next->code == TK_AS;
    case TK_INTERVAL: return next == TK_STRING || next == TK_NUMBER || next == TK_DURATION;
    case TK_TIME_PREFIX: return next == TK_STRING;
    case TK_PRIMARY:
    case TK_FOREIGN: return next == TK_KEY;
    case TK_UNIQUE: return n.before->code != TK_COMMA || next == TK_LP;
    case TK_IF: return next == TK_NOT || next == TK_EXISTS;
    default: break;
    }
    const terminal *known = terminal_of(t);
    if (!known || known->class == WORD_RESERVED)
        return true;
    return next != TK_PERIOD &&
           (known->class != WORD_OPENER || (next != TK_COMMA && next != TK_FROM));
}

/* The parenthesis that closes `open`, or the end. */
static const token *closing(const token *open) {
    for (int depth = 0; open->kind != TOKEN_END; open++)
        if (!(depth += token_is(open, "(") - token_is(open, ")")))
            break;
    return open;
}

/* ts + interval (n) day */
static bool opens_computed_interval(neighbours n) {
    const token *close =
        token_is_any(n.before, "+ -") && n.next->code == TK_LP ? closing(n.next) : NULL;
    return close && close->kind != TOKEN_END &&
           token_is_any(close + 1, "millisecond second minute hour day week month year "
                                   "milliseconds seconds minutes hours days weeks months years");
}

/* In position(a in b), substring(a from b) and trim(both a from b), a word parts the arguments. */
static void assign_word_comma(token *name) {
    bool is_position = token_is(name, "position");
    for (token *t = name + 2, *end = name + (closing(name + 1) - name); t < end; t++) {
        if (t->code == TK_COMMA || t->code == TK_SELECT)
            return;
        if (t->code == TK_LP)
            t += closing(t) - t;
        else if (is_position ? t->code == TK_IN : t->code == TK_FROM && t[-1].code != TK_DISTINCT) {
            t->code = TK_WORD_COMMA;
            if (token_is(name, "trim") && token_is_any(name + 2, "both leading trailing"))
                name[2].code = TK_TRIM_SIDE;
            return;
        }
    }
}

static int word_code(const token *t, neighbours n) {
    if (n.before->code == TK_PERIOD && tokens_touch(n.before, t))
        return TK_ID;
    if (n.second_before->code == TK_INTERVAL && lacks_unit(n.before) && could_be_name(t))
        return TK_UNIT;
    if (t->code == TK_NULL_RULE && n.next->code == TK_NULLS && n.second_next->code == TK_OVER)
        return TK_OUTER_NULL_RULE;
    if (t->code == TK_INTERVAL && opens_computed_interval(n))
        return TK_INTERVAL_OF;
    if (t->code == TK_WITHIN && n.next->code == TK_GROUP && n.second_next->code == TK_LP)
        return TK_WITHIN_GROUP;
    if (t->code == TK_STREAM_OP)
        return stream_operator_code(n);
    return acts_as_keyword(t, n) ? t->code : TK_ID;
}

void assign_terminals(token *tokens, int count) {
    static const token none = {.kind = TOKEN_END};
    for (int i = 0; i < count; i++)
        tokens[i].code = (short)plain_code(&tokens[i]);
    tokens[count].code = 0;
    for (int i = 0; i < count; i++) {
        token *t = &tokens[i];
        neighbours n = {i > 1 ? t - 2 : &none, i > 0 ? t - 1 : &none, t + 1,
                        i + 1 < count ? t + 2 : &none};
        if (t->kind == TOKEN_WORD)
            t->code = (short)word_code(t, n);
    }
    for (token *t = tokens; t < tokens + count; t++) {
        if (t->code == TK_COMMA && t[1].code == TK_FROM)
            t->code = TK_LAST_COMMA;
        if (t[1].code == TK_LP && token_is_any(t, "position substring trim"))
            assign_word_comma(t);
    }
    for (token *t = tokens; t < tokens + count; t++)
        if (t->code == TK_MATCH_RECOGNIZE)
            t = assign_match_terminals(t);
}
