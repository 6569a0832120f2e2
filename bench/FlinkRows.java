import cql.flink.CqlQuery;
import java.time.Instant;
import java.util.stream.IntStream;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.types.Row;

/** FlinkRows COUNT [QUERY] makes up requests as rows, and drops them, or the query's result. */
public final class FlinkRows {
    private static final String[] HOSTS =
        IntStream.range(0, 200).mapToObj(n -> String.format("web-%03d", n)).toArray(String[]::new);

    private FlinkRows() {}

    public static void main(String[] arguments) throws Exception {
        StreamExecutionEnvironment env = StreamExecutionEnvironment.getExecutionEnvironment();
        env.getConfig().enableObjectReuse();
        DataStream<Row> rows = env.fromSequence(1, Long.parseLong(arguments[0]))
            .setParallelism(1)
            .map(FlinkRows::request)
            .returns(Types.ROW_NAMED(new String[] {"ts", "host", "ms", "bytes"}, Types.INSTANT,
                Types.STRING, Types.DOUBLE, Types.LONG))
            .setParallelism(1)
            .assignTimestampsAndWatermarks(WatermarkStrategy.<Row>forMonotonousTimestamps()
                .withTimestampAssigner((row, none) -> row.<Instant>getFieldAs(0).toEpochMilli()));
        if (arguments.length > 1) {
            rows = new CqlQuery(arguments[1]).stream("requests", rows).addTo(env);
        }
        rows.sinkTo(new DiscardingSink<>()).setParallelism(rows.getParallelism());
        env.execute();
    }

    private static Row request(long number) {
        long mixed = number * 0x9E3779B97F4A7C15L >>> 32;
        return Row.of(Instant.ofEpochMilli(2 * number), HOSTS[(int) (mixed % HOSTS.length)],
            mixed % 997 / 100.0, mixed % 50021);
    }
}
