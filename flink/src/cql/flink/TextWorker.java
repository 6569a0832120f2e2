package cql.flink;

import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;

/** A worker whose results are whole lines, many at a time, as the library formats them. */
final class TextWorker extends Worker<byte[]> {
    private static final long serialVersionUID = 1L;

    private transient boolean hasEmitted;

    TextWorker(Plan plan, String accumulator) {
        super(plan, accumulator);
    }

    @Override
    void emit(byte[] lines) {
        hasEmitted = true;
        output.collect(new StreamRecord<>(lines));
    }

    /** An empty result still has a file, with its header. */
    @Override
    public void endInput() {
        super.endInput();
        if (!hasEmitted && subtask() == 0) {
            emit(new byte[0]);
        }
    }
}
