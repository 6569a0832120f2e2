package cql.flink;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;

/** A worker whose results are rows, with the columns that cql prints. `_op` is a row's kind. */
final class RowWorker extends Worker<Row> {
    private static final long serialVersionUID = 1L;

    private final boolean showsTime;
    private final int arity;

    RowWorker(Plan plan, String accumulator) {
        super(plan, accumulator);
        showsTime = plan.showsTime;
        arity = shownColumns(plan).size();
    }

    static TypeInformation<Row> typeOf(Plan plan) {
        List<Plan.Column> columns = shownColumns(plan);
        String[] names = new String[columns.size()];
        TypeInformation<?>[] types = new TypeInformation<?>[columns.size()];
        Set<String> taken = new HashSet<>();
        for (int i = 0; i < names.length; i++) {
            // Flink refuses two fields of one name.
            for (names[i] = columns.get(i).name(); !taken.add(names[i]);) {
                names[i] += "_";
            }
            types[i] = flinkType(columns.get(i).type());
        }
        return Types.ROW_NAMED(names, types);
    }

    @Override
    void emit(byte[] results) {
        for (Values.Reader list = new Values.Reader(results); list.hasNext();) {
            Row row = new Row(list.nextInteger() > 0 ? RowKind.INSERT : RowKind.DELETE, arity);
            long micros = list.nextInteger();
            if (!showsTime) {
                list.next();
            }
            for (int i = 0; i < arity; i++) {
                row.setField(i, list.next());
            }
            output.collect(micros == Long.MIN_VALUE
                    ? new StreamRecord<>(row)
                    : new StreamRecord<>(row, Math.floorDiv(micros, 1000)));
        }
    }

    private static List<Plan.Column> shownColumns(Plan plan) {
        return plan.columns.subList(plan.showsTime ? 0 : 1, plan.columns.size());
    }

    private static TypeInformation<?> flinkType(Values.Type type) {
        return switch (type) {
            case BOOLEAN -> Types.BOOLEAN;
            case INTEGER -> Types.LONG;
            case REAL -> Types.DOUBLE;
            case TIMESTAMP -> Types.INSTANT;
            case TEXT, NULL -> Types.STRING;
        };
    }
}
