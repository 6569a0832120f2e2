package cql.flink;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.types.Row;

/**
 * A CQL query as a part of a Flink job.
 *
 * <pre>{@code
 * DataStream<Row> bars =
 *     new CqlQuery("select ticker, max(price) from trades [range 1 minute slide 1 minute]"
 *         + " group by ticker")
 *         .stream("trades", trades)
 *         .addTo(env);
 * }</pre>
 */
public final class CqlQuery {
    private record Stream(String name, DataStream<Row> rows, RowFields fields) {}

    private final String text;
    private final String scriptName;
    private final List<Script.Pair> options = new ArrayList<>();
    private final List<Script.Pair> files = new ArrayList<>();
    private final List<Stream> streams = new ArrayList<>();
    /** The streams whose records' timestamps are their times. */
    private final Set<Stream> stamped = new HashSet<>();
    private String uid;

    /** The script may declare views, tables and functions, and ends with one query. */
    public CqlQuery(String script) {
        this(script, null);
    }

    /** Errors give the script that name, unless it is null. */
    CqlQuery(String script, String name) {
        text = script;
        scriptName = name;
        uid = "cql-" + Integer.toHexString(script.hashCode());
        option("folder", System.getProperty("user.dir"));
    }

    /** Makes a name stand for a stream, whose fields are its columns. */
    public CqlQuery stream(String name, DataStream<Row> rows) {
        streams.add(new Stream(name, rows, RowFields.of(name, rows.getType())));
        return this;
    }

    /** Makes a name stand for a file, or a pattern, that the client and the cluster can read. */
    public CqlQuery file(String name, String path) {
        files.add(new Script.Pair(name, path));
        return this;
    }

    /** Sets an option of the command line by its long name, as in option("emit", "changes"). */
    public CqlQuery option(String name, String value) {
        options.add(new Script.Pair(name, value));
        return this;
    }

    /** Names its state in savepoints. The default follows from the script. */
    public CqlQuery uid(String name) {
        uid = name;
        return this;
    }

    /**
     * Plans the query, and returns its result. It has the environment's parallelism, or 1 if it has
     * no split key.
     *
     * @throws CqlException if the query or an option is wrong
     */
    public SingleOutputStreamOperator<Row> addTo(StreamExecutionEnvironment env) {
        Plan plan = option("format", "rows").plan();
        plan.notices.forEach(Notices::log);
        return addTo(env, plan, new RowWorker(plan, accumulator()), RowWorker.typeOf(plan));
    }

    /** The name of the job's accumulator that has the notices. */
    String accumulator() {
        return uid + " notices";
    }

    Script script() {
        String declarations =
            streams.stream()
                .map(stream -> stream.fields().declare(stream.name(), stamped.contains(stream)))
                .collect(Collectors.joining("\n"));
        return new Script(List.copyOf(options), List.copyOf(files), declarations, text, scriptName);
    }

    Plan plan() {
        Plan plan = new Plan(script());
        String time = Script.Pair.lastValue(options, "time");
        for (Stream stream : streams) {
            Plan.Input input = plan.pushed(stream.name());
            if (input != null && input.lacksTime() && time == null) {
                stamped.add(stream);
            } else if (input != null && input.time() != null) {
                requireKnownUnit(stream, input.time(), time);
            }
        }
        return stamped.isEmpty() ? plan : new Plan(script());
    }

    <O> SingleOutputStreamOperator<O> addTo(
        StreamExecutionEnvironment env, Plan plan, Worker<O> worker, TypeInformation<O> type) {
        if (env.getConfiguration().get(ExecutionOptions.RUNTIME_MODE)
            != RuntimeExecutionMode.STREAMING) {
            throw CqlException.misuse("cql needs execution.runtime-mode to be STREAMING");
        }
        int parallelism = plan.whyUnsplit == null ? env.getParallelism() : 1;
        return parcels(env, plan)
            .keyBy(Parcel::key, Types.INT)
            .transform("cql", type, worker)
            .uid(uid)
            .setMaxParallelism(Handle.KEY_GROUPS)
            .setParallelism(Math.min(parallelism, Handle.KEY_GROUPS));
    }

    private DataStream<Parcel> parcels(StreamExecutionEnvironment env, Plan plan) {
        List<DataStream<Parcel>> all = new ArrayList<>();
        streams.stream()
            .filter(stream -> plan.pushed(stream.name()) != null)
            .forEach(stream -> all.add(send(stream, plan)));
        if (all.isEmpty() || !plan.inputs.stream().allMatch(Plan.Input::isPushed)) {
            InputSource source = new InputSource(plan, !all.isEmpty());
            all.add(env
                .fromSource(source, WatermarkStrategy.noWatermarks(), "cql reader", Parcel.TYPE)
                .uid(uid + " reader")
                .forceNonParallel());
        }
        return all.stream().reduce((some, more) -> some.union(more)).orElseThrow();
    }

    private DataStream<Parcel> send(Stream stream, Plan plan) {
        Sender sender = new Sender(plan, stream.name(), stream.fields(), stamped.contains(stream));
        return stream.rows()
            .transform("cql sender of " + stream.name(), Parcel.TYPE, sender)
            .uid(uid + " sender of " + stream.name())
            .setParallelism(stream.rows().getParallelism());
    }

    /** cql judges a file's unit by its first row, but here there is none yet. */
    private static void requireKnownUnit(Stream stream, String column, String time) {
        Values.Type type = stream.fields().typeOf(column);
        boolean isNumber = type == Values.Type.INTEGER || type == Values.Type.REAL;
        if (isNumber && (time == null || !time.contains(":"))) {
            throw CqlException.misuse(
                "the times in \"" + column + "\" of \"" + stream.name() + "\" are numbers\n"
                    + "Say what they count, as in option(\"time\", \"" + column + ":ms\").");
        }
    }
}
