#include "symbols/short_name.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#define ELLIPSIS "..."

/* The length of a word whose brackets and spaces are only part of it, or else 0. */
static size_t plain_word(const char *text)
{
    static const char *const words[] = { "(anonymous namespace)", "operator()", "operator ", "->" };

    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        if (*text == *words[i] && !strncmp(text, words[i], strlen(words[i])))
            return strlen(words[i]);
    if (strncmp(text, "operator", strlen("operator")) != 0)
        return 0;
    text += strlen("operator");
    return strlen("operator") + strspn(text, "<>=-") + (text[strspn(text, "<>=-")] == ' ');
}

/* Past the word, the character or the whole group in brackets that the text starts with. */
static const char *after_item(const char *text)
{
    size_t depth = 0;

    do {
        size_t word = plain_word(text);

        if (!word && strchr("<({[", *text))
            depth++;
        else if (!word && depth && strchr(">)}]", *text))
            depth--;
        text += word ? word : 1;
    } while (depth && *text);
    return text;
}

const char *name_proper(const char *name)
{
    const char *start = name, *at = name;

    for (; *at && (*at != '(' || plain_word(at)); at = after_item(at))
        if (*at == ' ')
            start = at + 1;
    /* Only a template has its return type in its name. */
    return *at && at > name && at[-1] == '>' ? start : name;
}

bool name_matches(const char *name, const char *glob)
{
    bool found = !strcmp(name, glob) || !fnmatch(glob, name, 0);

    name = name_proper(name);
    for (const char *at = name; *at && !found; at = after_item(at)) {
        char *part = at > name && strchr("<([ ", *at) ? strndup(name, (size_t)(at - name)) : NULL;

        found = part && !fnmatch(glob, part, 0);
        free(part);
    }
    return found;
}

/* Rust's <T as Trait> and <impl T> are part of a path. */
static bool is_argument_list(const char *at, const char *name)
{
    return *at == '<' && at > name && strncmp(at, "<impl ", strlen("<impl ")) != 0;
}

/* Such as GCC's " [clone .isra.0]", which says least of all. */
static bool is_tag(const char *at)
{
    return !strncmp(at, " [clone ", strlen(" [clone ")) || !strncmp(at, "[abi:", strlen("[abi:"));
}

/* Keeps template arguments to a depth. Returns the length, which is at most twice the name's. */
static size_t write_to_depth(const char *name, size_t depth, bool parameters, char *out)
{
    size_t open = 0;
    char *end = out;

    for (const char *at = name; *at;) {
        size_t word = plain_word(at);
        bool is_list = is_argument_list(at, name);
        const char *after = is_list || *at == '(' ? after_item(at) : at;

        if (is_tag(at)) {
            at = after_item(at + (*at == ' '));
        } else if (!word && after - at > (ptrdiff_t)strlen("<T>") &&
                   (is_list ? open >= depth : !parameters)) {
            end = stpcpy(end, is_list ? "<" ELLIPSIS ">" : "(" ELLIPSIS ")");
            at = after;
        } else if (word) {
            end = mempcpy(end, at, word);
            at += word;
        } else {
            open += is_list - (size_t)(open && *at == '>');
            *end++ = *at++;
        }
    }
    *end = '\0';
    return (size_t)(end - out);
}

/* Has no arguments, parameters or file, and no paths within brackets: <HashMap as Index>::index. */
static size_t write_bare(const char *name, char *out)
{
    char *end = out, *word_start = out;
    size_t open = 0;

    for (const char *at = name; *at;) {
        size_t word = plain_word(at);

        if (word) {
            end = mempcpy(end, at, word);
            at += word;
        } else if (is_tag(at) || (!open && !strncmp(at, " [", 2))) {
            at = after_item(at + (*at == ' '));
        } else if (is_argument_list(at, name) || (*at == '(' && !open)) {
            at = after_item(at);
            at += strncmp(at, " const", strlen(" const")) ? 0 : strlen(" const");
        } else if (open && !strncmp(at, "::", 2)) {
            end = word_start;
            at += 2;
        } else {
            open += (*at == '<') - (size_t)(open && *at == '>');
            *end++ = *at;
            word_start = strchr("<(&[ ", *at++) ? end : word_start;
        }
    }
    *end = '\0';
    return (size_t)(end - out);
}

void short_name(const char *name, size_t width, char *out)
{
    enum { DEEPEST = 3, CONTINUATION_MASK = 0xc0, CONTINUATION = 0x80 };
    const char *tail;
    size_t length;

    if ((size_t)(stpcpy(out, name) - out) <= width)
        return;
    name = name_proper(name);
    for (size_t depth = DEEPEST + 1; depth--;)
        if (write_to_depth(name, depth, true, out) <= width)
            return;
    if (write_to_depth(name, 0, false, out) <= width || (length = write_bare(name, out)) <= width)
        return;
    tail = out + length - (width - strlen(ELLIPSIS));
    if (strstr(tail, "::"))
        tail = strstr(tail, "::");
    while ((*tail & CONTINUATION_MASK) == CONTINUATION) /* of a character in UTF-8 */
        tail++;
    memmove(mempcpy(out, ELLIPSIS, strlen(ELLIPSIS)), tail, strlen(tail) + 1);
}
