/* concat.c: ||, and the room for any text that is computed. */
#include "relops/scalar/function.h"

status text_check_length(const frame *f, size_t length) {
    return length <= MAX_TEXT_BYTES
               ? OK
               : fail(f->err, ERR_DATA, "text would be longer than %d bytes", MAX_TEXT_BYTES);
}

status call_return_buffer(const call *c, uint32_t row, const buffer *text) {
    TRY(buffer_status(text));
    TRY(text_check_length(c->f, text->length));
    c->out->v.text[row] = text_borrow(text->data, text->length);
    return text_keep(&c->out->v.text[row], c->f->arena);
}

/* The results lie end to end in one block. They are all written before any is read back, since
 * a load that spans two recent stores must wait for them. */
status concat_run(const frame *f, const operand *args, int count, operand *out) {
    text_ref *results = out->v.text;
    size_t total = 0;
    for (uint32_t i = 0; i < f->rows; i++) {
        size_t length = 0;
        for (int a = 0; a < count; a++)
            length += operand_text(&args[a], i)->length;
        TRY(text_check_length(f, length));
        total += results[i].length = (uint32_t)length;
    }
    char *block = arena_alloc(f->arena, total + TEXT_INLINE), *at = block;
    if (!block)
        return ERR_MEMORY;
    for (uint32_t i = 0; i < f->rows; i++) {
        for (int a = 0; a < count; a++) {
            const text_ref *part = operand_text(&args[a], i);
            if (part->length <= TEXT_INLINE)
                memcpy(at, part->bytes, TEXT_INLINE);
            else
                memcpy(at, part->pointer, part->length);
            at += part->length;
        }
    }
    for (uint32_t i = 0; i < f->rows; block += results[i++].length)
        results[i] = text_borrow(block, results[i].length);
    return OK;
}
