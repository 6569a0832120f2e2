package cql.flink;

import org.apache.flink.api.common.state.BroadcastState;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.BoundedOneInput;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;

/**
 * A sender or a worker. Each gathers what it makes, and passes it on before a checkpoint and at
 * short intervals. A restored job keeps the plan that its state was made by.
 */
abstract class PartOperator<I, O>
    extends AbstractStreamOperator<O> implements OneInputStreamOperator<I, O>, BoundedOneInput {
    private static final long serialVersionUID = 1L;
    private static final long FLUSH_MILLISECONDS = 50;

    private final Handle.Role role;
    private final Script script;
    private final byte[] plan;
    transient Handle handle;

    PartOperator(Handle.Role role, Plan plan) {
        this.role = role;
        script = plan.script;
        this.plan = plan.saved;
    }

    abstract void hear(Handle.Event event, int group, byte[] bytes);

    abstract void flush();

    /** Whether what it has gathered is better kept until more has come, which is on its way. */
    boolean awaitsMore() {
        return false;
    }

    @Override
    public void initializeState(StateInitializationContext context) throws Exception {
        super.initializeState(context);
        // Union state would stop all checkpoints once one subtask had finished.
        BroadcastState<String, byte[]> state = context.getOperatorStateStore().getBroadcastState(
            new MapStateDescriptor<>("plan", Types.STRING, TypeInformation.of(byte[].class)));
        if (!state.contains("plan")) {
            state.put("plan", plan);
        }
        // The header and the notices of planning were given when the job was submitted.
        handle = script.open(role, state.get("plan"), (event, group, bytes) -> {
            if (handle != null) {
                hear(event, group, bytes);
            }
        });
    }

    @Override
    public void open() throws Exception {
        super.open();
        BadRows badRows = new BadRows(getMetricGroup());
        getProcessingTimeService().scheduleWithFixedDelay(now -> {
            if (!awaitsMore()) {
                flush();
            }
            badRows.update(handle.counts());
        }, FLUSH_MILLISECONDS, FLUSH_MILLISECONDS);
    }

    @Override
    public void prepareSnapshotPreBarrier(long checkpoint) throws Exception {
        super.prepareSnapshotPreBarrier(checkpoint);
        flush();
    }

    @Override
    public void close() throws Exception {
        if (handle != null) {
            handle.close();
        }
        super.close();
    }

    int subtask() {
        return getRuntimeContext().getTaskInfo().getIndexOfThisSubtask();
    }
}
