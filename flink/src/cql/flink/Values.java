package cql.flink;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;

/** Lists of values as bytes, in the form that native/values.h describes. */
final class Values {
    /** In the order of cql_type. */
    enum Type { NULL, BOOLEAN, INTEGER, REAL, TIMESTAMP, TEXT }

    private static final Type[] TYPES = Type.values();

    private Values() {}

    static Type typeNumbered(long number) {
        return TYPES[(int) number];
    }

    static final class Reader {
        private final ByteBuffer bytes;

        Reader(byte[] list) {
            bytes = ByteBuffer.wrap(list).order(ByteOrder.nativeOrder());
        }

        boolean hasNext() {
            return bytes.hasRemaining();
        }

        /** Returns null, or a Boolean, Long, Double, Instant or String. */
        Object next() {
            return switch (TYPES[bytes.get()]) {
                case NULL -> null;
                case BOOLEAN -> bytes.getLong() != 0;
                case INTEGER -> bytes.getLong();
                case REAL -> bytes.getDouble();
                case TIMESTAMP -> Instant.EPOCH.plus(bytes.getLong(), ChronoUnit.MICROS);
                case TEXT -> takeText(bytes.getInt());
            };
        }

        long nextInteger() {
            return (Long) next();
        }

        boolean nextFlag() {
            return nextInteger() != 0;
        }

        String nextText() {
            return (String) next();
        }

        private String takeText(int length) {
            int start = bytes.position();
            bytes.position(start + length);
            return new String(bytes.array(), start, length, UTF_8);
        }
    }

    static final class Writer {
        private ByteBuffer bytes = ByteBuffer.allocate(0);

        void putNull() {
            start(Type.NULL, 0);
        }

        /** For a boolean, an integer, or a timestamp in microseconds. */
        void putWhole(Type type, long value) {
            start(type, Long.BYTES).putLong(value);
        }

        void putReal(double value) {
            start(Type.REAL, Double.BYTES).putDouble(value);
        }

        void putText(String value) {
            byte[] text = value.getBytes(UTF_8);
            start(Type.TEXT, Integer.BYTES + text.length).putInt(text.length).put(text);
        }

        int size() {
            return bytes.position();
        }

        /** Returns the list, and starts another. */
        byte[] take() {
            byte[] list = Arrays.copyOf(bytes.array(), size());
            bytes.clear();
            return list;
        }

        private ByteBuffer start(Type type, int size) {
            if (bytes.remaining() <= size) {
                ByteBuffer larger = ByteBuffer.allocate(2 * bytes.capacity() + size + 1);
                bytes = larger.order(ByteOrder.nativeOrder()).put(bytes.flip());
            }
            return bytes.put((byte) type.ordinal());
        }
    }
}
