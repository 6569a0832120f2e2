import cql.flink.CqlQuery;
import java.time.Instant;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.types.Row;
import org.apache.flink.util.CloseableIterator;

/** A CQL query inside a Flink job: one-minute bars of made-up trades, one for each second. */
public final class Bars {
    private Bars() {}

    public static void main(String[] arguments) throws Exception {
        StreamExecutionEnvironment env = StreamExecutionEnvironment.getExecutionEnvironment();
        DataStream<Row> trades = env.fromSequence(0, 119)
            .setParallelism(1)
            .map(n -> Row.of(Instant.ofEpochSecond(n), n % 2 == 0 ? "FNM" : "IBM", n / 4.0))
            .returns(Types.ROW_NAMED(
                new String[] {"ts", "ticker", "price"}, Types.INSTANT, Types.STRING, Types.DOUBLE))
            .assignTimestampsAndWatermarks(WatermarkStrategy.<Row>forMonotonousTimestamps()
                .withTimestampAssigner((row, none) -> row.<Instant>getFieldAs(0).toEpochMilli()));

        DataStream<Row> bars = new CqlQuery("""
            select ticker, max(price) as high
            from trades [range 1 minute slide 1 minute] group by ticker""")
            .stream("trades", trades)
            .addTo(env);

        CloseableIterator<Row> rows = bars.executeAndCollect();
        rows.forEachRemaining(System.out::println);
        rows.close();
    }
}
