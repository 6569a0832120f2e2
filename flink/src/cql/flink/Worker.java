package cql.flink;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.apache.flink.runtime.state.KeyGroupStatePartitionStreamProvider;
import org.apache.flink.runtime.state.KeyedStateCheckpointOutputStream;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.runtime.state.StateSnapshotContext;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;

/**
 * Runs the query on the key groups that Flink has given to one subtask. Each group's state goes
 * into Flink's raw keyed state as a length and the library's bytes; a length of 0 says that the
 * query has ended.
 */
abstract class Worker<O> extends PartOperator<Parcel, O> {
    private static final long serialVersionUID = 1L;
    private static final long LATEST_MILLISECOND = Long.MAX_VALUE / 1000 - 1;

    private final String accumulator;
    private final ArrayList<String> streams = new ArrayList<>();
    private final boolean isSplit;
    /** The groups that have no saved state. */
    private transient BitSet fresh;
    private transient Notices notices;
    private transient KeyGroupRange groups;
    private transient long watermark;
    private transient boolean isInRound;
    private transient boolean hasEnded;

    Worker(Plan plan, String accumulator) {
        super(Handle.Role.WORKER, plan);
        this.accumulator = accumulator;
        plan.inputs.stream().filter(Plan.Input::isPushed).forEach(in -> streams.add(in.name()));
        isSplit = plan.whyUnsplit == null;
    }

    /** Emits the results of a ROWS or BYTES event. */
    abstract void emit(byte[] results);

    @Override
    protected boolean isUsingCustomRawKeyedState() {
        return true;
    }

    @Override
    public void initializeState(StateInitializationContext context) throws Exception {
        super.initializeState(context);
        notices = new Notices(accumulator, getRuntimeContext(), context.getOperatorStateStore());
        groups = KeyGroupRangeAssignment.computeKeyGroupRangeForOperatorIndex(Handle.KEY_GROUPS,
            getRuntimeContext().getTaskInfo().getNumberOfParallelSubtasks(), subtask());
        watermark = Long.MIN_VALUE;
        fresh = new BitSet();
        groups.forEach(fresh::set);
        for (KeyGroupStatePartitionStreamProvider saved : context.getRawKeyedStateInputs()) {
            loadGroup(saved.getKeyGroupId(), new DataInputStream(saved.getStream()));
        }
    }

    /** A query that reads nothing has its results at once, so this waits for the output. */
    @Override
    public void open() throws Exception {
        super.open();
        fresh.stream().forEach(group -> handle.openGroup(group, null));
    }

    private void loadGroup(int group, DataInputStream in) throws IOException {
        byte[] saved = new byte[in.readInt()];
        in.readFully(saved);
        fresh.clear(group);
        hasEnded = saved.length == 0;
        if (!hasEnded) {
            handle.openGroup(group, saved);
        }
    }

    @Override
    public void snapshotState(StateSnapshotContext context) throws Exception {
        super.snapshotState(context);
        notices.save();
        KeyedStateCheckpointOutputStream state = context.getRawKeyedOperatorStateOutput();
        DataOutputStream out = new DataOutputStream(state);
        for (int group : groups) {
            byte[] saved = hasEnded ? new byte[0] : handle.saveGroup(group);
            state.startNewKeyGroup(group);
            out.writeInt(saved.length);
            out.write(saved);
        }
    }

    /** A round of parcels goes through the groups in order. */
    @Override
    public void processElement(StreamRecord<Parcel> record) {
        Parcel parcel = record.getValue();
        if (parcel.isNotice()) {
            hear(Handle.Event.NOTICE, 0, parcel.bytes);
            return;
        }
        handle.receive(parcel.sender, parcel.bytes);
        isInRound = isSplit && parcel.group != groups.getEndKeyGroup();
        if (!isInRound) {
            flush();
        }
    }

    /** The groups that are still to get their parcels may have earlier results. */
    @Override
    boolean awaitsMore() {
        return isInRound;
    }

    /** The last watermark says nothing of time: endInput follows it. */
    @Override
    public void processWatermark(Watermark mark) {
        if (mark.getTimestamp() < -LATEST_MILLISECOND || mark.getTimestamp() > LATEST_MILLISECOND) {
            return;
        }
        streams.forEach(stream -> handle.advance(stream, (mark.getTimestamp() + 1) * 1000));
        flush();
    }

    @Override
    public void endInput() {
        handle.stop();
        hasEnded = true;
        output.emitWatermark(Watermark.MAX_WATERMARK);
    }

    /** The results' watermark follows the query's own clock, which also knows of files. */
    @Override
    void flush() {
        long reached = handle.deliver();
        long complete = Math.floorDiv(reached, 1000) - 1;
        if (reached > Long.MIN_VALUE && reached < Long.MAX_VALUE && complete > watermark) {
            watermark = complete;
            output.emitWatermark(new Watermark(watermark));
        }
    }

    @Override
    void hear(Handle.Event event, int group, byte[] bytes) {
        if (event == Handle.Event.NOTICE) {
            notices.add(new String(bytes, UTF_8));
        } else {
            emit(bytes);
        }
    }
}
