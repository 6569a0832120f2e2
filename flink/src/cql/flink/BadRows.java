package cql.flink;

import org.apache.flink.metrics.Gauge;
import org.apache.flink.metrics.MetricGroup;

/** A part's metrics. Flink reads them on another thread, which must not touch the handle. */
final class BadRows {
    private volatile long rejected;
    private volatile long late;

    BadRows(MetricGroup metrics) {
        metrics.gauge("cqlRejectedRows", (Gauge<Long>) () -> rejected);
        metrics.gauge("cqlLateRows", (Gauge<Long>) () -> late);
    }

    void update(Handle.Counts counts) {
        if (counts.isStanding()) {
            rejected = counts.rejected();
            late = counts.late();
        }
    }
}
