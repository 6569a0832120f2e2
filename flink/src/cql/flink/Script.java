package cql.flink;

import java.io.Serializable;
import java.util.List;

/** All that a part of a query is set up from. Every part has the same. */
record Script(List<Pair> options, List<Pair> files, String declarations, String text, String name)
    implements Serializable {
    /** An option and its value, or an input and its path. */
    record Pair(String name, String value) implements Serializable {
        /** Returns null if no pair has that name. */
        static String lastValue(List<Pair> pairs, String name) {
            String last = null;
            for (Pair pair : pairs) {
                last = pair.name().equals(name) ? pair.value() : last;
            }
            return last;
        }
    }

    /** Sets a handle up, from what was saved unless that is null. */
    Handle open(Handle.Role role, byte[] saved, Handle.Listener listener) {
        Handle handle = new Handle(listener);
        try {
            options.forEach(option -> handle.set(option.name(), option.value()));
            bindFiles(handle);
            if (saved != null) {
                handle.restore(saved);
            }
            // These are for the reader that runs, which never starts from nothing.
            if (role != Handle.Role.READER || saved == null) {
                handle.set("rejects", null);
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

    private void bindFiles(Handle handle) {
        for (int i = 0; i < files.size(); i++) {
            handle.bind(files.get(i).name(), files.get(i).value());
            if (!handle.hasNameAt(i)) {
                throw CqlException.misuse("\"" + files.get(i).value()
                    + "\" has the same name as an earlier input\nGive each its own, as NAME=PATH.");
            }
        }
    }
}
