import cql.flink.CqlQuery;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.StringJoiner;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.serialization.SimpleStringEncoder;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.connector.file.sink.FileSink;
import org.apache.flink.core.fs.Path;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.ProcessFunction;
import org.apache.flink.streaming.api.functions.sink.filesystem.bucketassigners.BasePathBucketAssigner;
import org.apache.flink.streaming.api.functions.sink.filesystem.rollingpolicies.OnCheckpointRollingPolicy;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.types.Row;
import org.apache.flink.util.Collector;

/**
 * RowsJob FOLDER QUERY NAME=FILE... runs the query on streams of rows, for on_cluster.py.
 *
 * <p>A file has a header and then lines `time,k,v`, with times in milliseconds, up to two seconds
 * out of order. A line with no key is no row, and holds the stream up for 20 ms. The stream that is
 * named `tabled` goes through the Table API. Each line that is written has a row's kind and fields.
 */
public final class RowsJob {
    private static final int SENDERS = 3;

    private RowsJob() {}

    public static void main(String[] arguments) throws Exception {
        StreamExecutionEnvironment env = StreamExecutionEnvironment.getExecutionEnvironment();
        CqlQuery query = new CqlQuery(arguments[1]);
        for (String input : List.of(arguments).subList(2, arguments.length)) {
            String[] parts = input.split("=");
            DataStream<Row> rows = read(env, Files.readAllLines(Paths.get(parts[1])));
            if (parts[0].equals("tabled")) {
                StreamTableEnvironment tables = StreamTableEnvironment.create(env);
                rows = tables.toDataStream(tables.fromDataStream(rows,
                    Schema.newBuilder()
                        .columnByMetadata("stamp", DataTypes.TIMESTAMP_LTZ(3), "rowtime")
                        .watermark("stamp", "SOURCE_WATERMARK()")
                        .build()));
            }
            query.stream(parts[0], rows);
        }
        query.addTo(env)
            .process(new Print())
            .sinkTo(FileSink.forRowFormat(new Path(arguments[0]), new SimpleStringEncoder<String>())
                .withBucketAssigner(new BasePathBucketAssigner<>())
                .withRollingPolicy(OnCheckpointRollingPolicy.build())
                .build());
        env.execute();
    }

    /** An instant's rows all go through one sender, so their order is known. */
    private static DataStream<Row> read(StreamExecutionEnvironment env, List<String> lines) {
        String[] names = lines.get(0).split(",");
        return env.fromData(lines.subList(1, lines.size()), Types.STRING)
            .map(RowsJob::parse)
            .returns(Types.ROW_NAMED(names, Types.INSTANT, Types.STRING, Types.INT))
            .setParallelism(1)
            .assignTimestampsAndWatermarks(WatermarkStrategy
                .<Row>forBoundedOutOfOrderness(Duration.ofSeconds(2))
                .withTimestampAssigner((row, none) -> millisOf(row)))
            .setParallelism(1)
            .partitionCustom((time, count) -> (int) (time / 1000 % count), RowsJob::millisOf)
            .filter(row -> row.getField(1) != null)
            .setParallelism(SENDERS);
    }

    private static long millisOf(Row row) {
        return row.<Instant>getFieldAs(0).toEpochMilli();
    }

    private static Row parse(String line) throws InterruptedException {
        String[] fields = line.split(",", -1);
        boolean isPause = fields[1].isEmpty();
        Thread.sleep(isPause ? 20 : 0);
        return Row.of(Instant.ofEpochMilli(Long.parseLong(fields[0])), isPause ? null : fields[1],
            fields[2].isEmpty() ? null : Integer.valueOf(fields[2]));
    }

    private static final class Print extends ProcessFunction<Row, String> {
        private static final long serialVersionUID = 1L;

        @Override
        public void processElement(Row row, Context context, Collector<String> out) {
            Long time = context.timestamp();
            if (time != null && time <= context.timerService().currentWatermark()) {
                throw new AssertionError(row + " is behind the watermark");
            }
            StringJoiner line = new StringJoiner(",").add(row.getKind().shortString());
            for (int i = 0; i < row.getArity(); i++) {
                Object value = row.getField(i);
                line.add(value instanceof Instant at ? "" + at.toEpochMilli()
                    : value == null ? "" : value.toString());
            }
            out.collect(line.toString());
        }
    }
}
