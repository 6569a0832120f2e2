package cql.flink;

import static java.nio.charset.StandardCharsets.UTF_8;

/** A handle of libcql; cql.h tells what each call does. One thread at a time may use it. */
final class Handle implements AutoCloseable {
    static final int KEY_GROUPS = 128;
    private static final int WHOLE = -1;

    /** In the order of cql_role. The first runs a whole script here. */
    enum Role { NONE, READER, SENDER, WORKER }

    /** In the order of native/handle.c. */
    enum Event { SHAPE, ROWS, BYTES, PARCEL, NOTICE }

    /** It is called within the call that causes the event. Only a parcel has a group. */
    interface Listener {
        void hear(Event event, int group, byte[] bytes);
    }

    record Counts(boolean isStanding, int exitStatus, long rejected, long late) {}

    private static final Event[] EVENTS = Event.values();

    private final Listener listener;
    private long address;

    Handle(Listener listener) {
        NativeLibrary.load();
        this.listener = listener;
        address = open();
    }

    @Override
    public void close() {
        if (address != 0) {
            close(address);
        }
        address = 0;
    }

    /** Returns the version, then the name and the kind of value of each option of the program. */
    static Values.Reader options() {
        NativeLibrary.load();
        return new Values.Reader(listOptions());
    }

    void set(String option, String value) {
        set(live(), utf8(option), utf8(value));
    }

    void bind(String name, String path) {
        bind(live(), utf8(name), utf8(path));
    }

    boolean hasNameAt(int index) {
        return hasNameAt(live(), index);
    }

    void run(Role role, String script, String file) {
        run(live(), role.ordinal(), utf8(script), utf8(file));
    }

    /** Returns why the query has no key, then the fields of a Plan.Input for each input. */
    Values.Reader inputs() {
        return new Values.Reader(listInputs(live()));
    }

    Counts counts() {
        Values.Reader list = new Values.Reader(listCounts(live()));
        return new Counts(
            list.nextFlag(), (int) list.nextInteger(), list.nextInteger(), list.nextInteger());
    }

    void pump(int milliseconds) {
        pump(live(), milliseconds);
    }

    void push(String stream, byte[] values, int rows, int columns) {
        push(live(), utf8(stream), values, rows, columns);
    }

    void receive(int sender, byte[] parcel) {
        receive(live(), sender, parcel);
    }

    void advance(String stream, long micros) {
        advance(live(), utf8(stream), micros);
    }

    long deliver() {
        return deliver(live());
    }

    void stop() {
        stop(live());
    }

    byte[] save() {
        return save(live(), WHOLE);
    }

    void restore(byte[] saved) {
        load(live(), WHOLE, saved);
    }

    byte[] saveGroup(int group) {
        return save(live(), group);
    }

    void openGroup(int group, byte[] saved) {
        load(live(), group, saved);
    }

    private long live() {
        if (address == 0) {
            throw new IllegalStateException("the handle is closed");
        }
        return address;
    }

    /** C would take a NUL for the end, and so run something else than was written. */
    private static byte[] utf8(String text) {
        if (text != null && text.indexOf('\0') >= 0) {
            throw CqlException.misuse("a script or a name holds a NUL");
        }
        return text == null ? null : text.getBytes(UTF_8);
    }

    // The native code calls these two.

    private void hear(int event, int group, byte[] bytes) {
        listener.hear(EVENTS[event], group, bytes);
    }

    private void fail(int exitStatus, byte[] message) {
        throw new CqlException(exitStatus, new String(message, UTF_8));
    }

    private static native long open();
    private static native byte[] listOptions();
    private native void close(long handle);
    private native void set(long handle, byte[] option, byte[] value);
    private native void bind(long handle, byte[] name, byte[] path);
    private native boolean hasNameAt(long handle, int index);
    private native void run(long handle, int role, byte[] script, byte[] file);
    private native byte[] listInputs(long handle);
    private native byte[] listCounts(long handle);
    private native void pump(long handle, int milliseconds);
    private native void push(long handle, byte[] stream, byte[] values, int rows, int columns);
    private native void receive(long handle, int sender, byte[] parcel);
    private native void advance(long handle, byte[] stream, long micros);
    private native long deliver(long handle);
    private native void stop(long handle);
    private native byte[] save(long handle, int group);
    private native void load(long handle, int group, byte[] saved);
}
