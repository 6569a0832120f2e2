#include "shell/display/view.h"

#include <stdlib.h>

void view_print(view *v, extent room) {
    text lines = {0};
    v->class->draw(v, room, &lines);
    screen_write(v->screen, &lines);
    text_free(&lines);
}

void view_close(view *v) {
    if (v)
        v->class->close(v);
    free(v);
}
