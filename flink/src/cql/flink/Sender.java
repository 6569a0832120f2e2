package cql.flink;

import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.streaming.runtime.watermarkstatus.WatermarkStatus;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;

/** Turns one subtask's rows into parcels. A watermark waits for the rows that came before it. */
final class Sender extends PartOperator<Row, Parcel> {
    private static final long serialVersionUID = 1L;
    /** A push stays in cache, and the library gathers several into a round of parcels. */
    private static final int PUSHED_BYTES = 128 << 10;

    private final String stream;
    private final RowFields fields;
    private final boolean hasStamp;
    private transient Values.Writer values;
    private transient int rows;
    private transient Watermark waiting;

    Sender(Plan plan, String stream, RowFields fields, boolean hasStamp) {
        super(Handle.Role.SENDER, plan);
        this.stream = stream;
        this.fields = fields;
        this.hasStamp = hasStamp;
    }

    @Override
    public void open() throws Exception {
        values = new Values.Writer();
        super.open();
    }

    @Override
    public void processElement(StreamRecord<Row> record) {
        if (record.getValue().getKind() != RowKind.INSERT) {
            throw CqlException.failure(
                "\"" + stream + "\" has a row of kind " + record.getValue().getKind()
                    + ", and a stream can only gain rows");
        }
        fields.write(record.getValue(), values);
        if (hasStamp) {
            values.putWhole(Values.Type.TIMESTAMP, Math.multiplyExact(stampOf(record), 1000L));
        }
        rows++;
        if (values.size() >= PUSHED_BYTES) {
            push();
        }
    }

    @Override
    public void processWatermark(Watermark mark) {
        waiting = mark;
    }

    @Override
    public void processWatermarkStatus(WatermarkStatus status) throws Exception {
        flush();
        super.processWatermarkStatus(status);
    }

    @Override
    public void endInput() {
        flush();
        handle.stop(); // For its closing warnings.
    }

    @Override
    void flush() {
        push();
        handle.deliver();
        if (waiting != null) {
            output.emitWatermark(waiting);
        }
        waiting = null;
    }

    @Override
    void hear(Handle.Event event, int group, byte[] bytes) {
        Parcel parcel = Parcel.of(event, group, subtask(), bytes);
        if (parcel != null) {
            output.collect(new StreamRecord<>(parcel));
        }
    }

    private void push() {
        if (rows > 0) {
            handle.push(stream, values.take(), rows, fields.names().size() + (hasStamp ? 1 : 0));
        }
        rows = 0;
    }

    private long stampOf(StreamRecord<Row> record) {
        if (!record.hasTimestamp() || record.getTimestamp() == Long.MIN_VALUE) {
            throw CqlException.failure(
                "the query needs times, and \"" + stream + "\" has no time column or timestamps\n"
                    + "Call assignTimestampsAndWatermarks, or set the option time to arrival.");
        }
        return record.getTimestamp();
    }
}
