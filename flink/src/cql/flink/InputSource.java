package cql.flink;

import java.util.List;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/**
 * A query's files as a Flink source. There is one split, which is the reader's saved state. The
 * enumerator has it until the reader asks, and keeps empty bytes from then on.
 */
final class InputSource implements Source<Parcel, InputSource.Position, InputSource.Position> {
    record Position(byte[] saved) implements SourceSplit {
        @Override
        public String splitId() {
            return "files";
        }
    }

    private static final long serialVersionUID = 1L;
    private static final Position NONE = new Position(new byte[0]);

    private final Script script;
    private final byte[] plan;
    private final boolean isLive;
    private final boolean hasSenders;

    InputSource(Plan plan, boolean hasSenders) {
        script = plan.script;
        this.plan = plan.saved;
        isLive = plan.isLive;
        this.hasSenders = hasSenders;
    }

    @Override
    public Boundedness getBoundedness() {
        return isLive ? Boundedness.CONTINUOUS_UNBOUNDED : Boundedness.BOUNDED;
    }

    @Override
    public SourceReader<Parcel, Position> createReader(SourceReaderContext context) {
        return new InputReader(context, script, hasSenders);
    }

    @Override
    public SplitEnumerator<Position, Position> createEnumerator(
        SplitEnumeratorContext<Position> context) {
        return new Enumerator(context, new Position(plan));
    }

    @Override
    public SplitEnumerator<Position, Position> restoreEnumerator(
        SplitEnumeratorContext<Position> context, Position unassigned) {
        return new Enumerator(context, unassigned);
    }

    @Override
    public SimpleVersionedSerializer<Position> getSplitSerializer() {
        return new AsItIs();
    }

    @Override
    public SimpleVersionedSerializer<Position> getEnumeratorCheckpointSerializer() {
        return new AsItIs();
    }

    /** The library's bytes have a version of their own. */
    private static final class AsItIs implements SimpleVersionedSerializer<Position> {
        @Override
        public int getVersion() {
            return 1;
        }

        @Override
        public byte[] serialize(Position position) {
            return position.saved();
        }

        @Override
        public Position deserialize(int version, byte[] saved) {
            return new Position(saved);
        }
    }

    private static final class Enumerator implements SplitEnumerator<Position, Position> {
        private final SplitEnumeratorContext<Position> context;
        private Position unassigned;

        Enumerator(SplitEnumeratorContext<Position> context, Position unassigned) {
            this.context = context;
            this.unassigned = unassigned;
        }

        @Override
        public void handleSplitRequest(int subtask, String host) {
            if (unassigned.saved().length > 0) {
                context.assignSplit(unassigned, subtask);
            } else {
                context.signalNoMoreSplits(subtask);
            }
            unassigned = NONE;
        }

        @Override
        public void addSplitsBack(List<Position> positions, int subtask) {
            unassigned = positions.isEmpty() ? unassigned : positions.get(0);
        }

        @Override
        public Position snapshotState(long checkpoint) {
            return unassigned;
        }

        @Override
        public void start() {}

        @Override
        public void addReader(int subtask) {}

        @Override
        public void close() {}
    }
}
