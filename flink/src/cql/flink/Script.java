package cql.flink;

import java.io.Serializable;
import java.util.List;

/** All that a part of a query is set up from. Every part has the same. */
record Script(List<Pair> options, List<Pair> files, String declarations, String text, String name)
    implements Serializable {
    /** An option and its value, or an input and its path. */
    record Pair(String name, String value) implements Serializable {}

    /** Sets a handle up, from what was saved unless that is null. */
    Handle open(Handle.Role role, byte[] saved, Handle.Listener listener) {
        Handle handle = new Handle(listener);
        try {
            options.forEach(option -> handle.set(option.name(), option.value()));
            files.forEach(file -> handle.bind(file.name(), file.value()));
            /* Only the reader that runs may write them, and it always starts from the plan. */
            if (saved == null) {
                handle.set("rejects", null);
            } else {
                handle.restore(saved);
            }
            if (role != Handle.Role.READER) {
                handle.set("stats", "off");
            }
            handle.run(Handle.Role.NONE, declarations, null);
            handle.run(role, text, name);
            return handle;
        } catch (RuntimeException failure) {
            handle.close();
            throw failure;
        }
    }
}
