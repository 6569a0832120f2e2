package cql.flink;

import org.apache.flink.api.common.accumulators.ListAccumulator;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.OperatorStateStore;
import org.apache.flink.api.common.typeinfo.Types;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What cql would print on stderr. It goes to a worker's log, and to an accumulator for whoever
 * waits for the job. Flink empties that at a restart, so the notices are state too.
 */
final class Notices {
    /** Not shown: it stands for the exit status 3. */
    static final String MET_BAD_ROWS = "";
    private static final int MOST_KEPT = 1000;
    private static final Logger LOG = LoggerFactory.getLogger("cql");

    private final ListState<String> state;
    private final ListAccumulator<String> kept = new ListAccumulator<>();

    Notices(String accumulator, RuntimeContext task, OperatorStateStore store) throws Exception {
        state = store.getListState(new ListStateDescriptor<>("notices", Types.STRING));
        state.get().forEach(kept::add);
        task.addAccumulator(accumulator, kept);
    }

    static void log(String notice) {
        LOG.warn("{}", printable(notice));
    }

    /** A notice may quote input, which must not act on a terminal. */
    static String printable(String notice) {
        return notice.replaceAll("[\\p{Cc}&&[^\\n\\t]]", "?");
    }

    void add(String notice) {
        if (!notice.equals(MET_BAD_ROWS)) {
            log(notice);
        }
        if (kept.getLocalValue().size() < MOST_KEPT || notice.equals(MET_BAD_ROWS)) {
            kept.add(printable(notice));
        }
    }

    void save() throws Exception {
        state.update(kept.getLocalValue());
    }
}
