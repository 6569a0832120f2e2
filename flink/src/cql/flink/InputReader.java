package cql.flink;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.core.io.InputStatus;

/**
 * Runs cql's own reader. Between two polls it has delivered all that it has read, so its position
 * agrees with the workers' state at any checkpoint.
 */
final class InputReader implements SourceReader<Parcel, InputSource.Position> {
    private static final int POLL_MILLISECONDS = 50;

    private final SourceReaderContext context;
    private final Script script;
    private final boolean hasSenders;
    private final BadRows badRows;
    private final CompletableFuture<Void> isAnswered = new CompletableFuture<>();
    /** From when it is assigned until the handle opens. */
    private InputSource.Position start;
    private Handle handle;
    private ReaderOutput<Parcel> output;
    private boolean hasEnded;

    InputReader(SourceReaderContext context, Script script, boolean hasSenders) {
        this.context = context;
        this.script = script;
        this.hasSenders = hasSenders;
        badRows = new BadRows(context.metricGroup());
    }

    @Override
    public void start() {
        if (start == null) {
            context.sendSplitRequest();
        }
    }

    @Override
    public void addSplits(List<InputSource.Position> positions) {
        start = positions.get(0);
        isAnswered.complete(null);
    }

    @Override
    public void notifyNoMoreSplits() {
        hasEnded |= start == null && handle == null;
        isAnswered.complete(null);
    }

    @Override
    public CompletableFuture<Void> isAvailable() {
        return isAnswered;
    }

    @Override
    public InputStatus pollNext(ReaderOutput<Parcel> to) {
        output = to;
        if (start != null) {
            open();
        }
        if (handle != null && !hasEnded) {
            read();
        }
        if (hasEnded) {
            return InputStatus.END_OF_INPUT;
        }
        return handle == null ? InputStatus.NOTHING_AVAILABLE : InputStatus.MORE_AVAILABLE;
    }

    @Override
    public List<InputSource.Position> snapshotState(long checkpoint) {
        List<InputSource.Position> positions = new ArrayList<>();
        if (!hasEnded && (handle != null || start != null)) {
            positions.add(handle == null ? start : new InputSource.Position(handle.save()));
        }
        return positions;
    }

    @Override
    public void close() {
        if (handle != null) {
            handle.close();
        }
    }

    /** Parcels say how far the files have come, so the senders' watermarks need not wait. */
    private void open() {
        if (hasSenders) {
            output.markIdle();
        }
        handle = script.open(Handle.Role.READER, start.saved(), this::hear);
        start = null;
    }

    private void read() {
        handle.pump(POLL_MILLISECONDS);
        handle.deliver();
        Handle.Counts counts = handle.counts();
        badRows.update(counts);
        hasEnded = !counts.isStanding();
        if (hasEnded && counts.exitStatus() != 0) {
            hear(Handle.Event.NOTICE, 0, Notices.MET_BAD_ROWS.getBytes(UTF_8));
        }
    }

    private void hear(Handle.Event event, int group, byte[] bytes) {
        Parcel parcel = Parcel.of(event, group, 0, bytes);
        if (parcel != null) {
            output.collect(parcel);
        }
    }
}
