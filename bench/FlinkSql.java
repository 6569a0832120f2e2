import java.util.List;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.TableDescriptor;
import org.apache.flink.table.api.TableEnvironment;

/** FlinkSql FOLDER STATEMENT... submits a query, after its declarations. FOLDER "-" drops rows. */
public final class FlinkSql {
    private FlinkSql() {}

    public static void main(String[] arguments) {
        TableEnvironment tables = TableEnvironment.create(EnvironmentSettings.inStreamingMode());
        tables.getConfig().set("table.local-time-zone", "UTC").set("pipeline.object-reuse", "true");
        List.of(arguments).subList(1, arguments.length - 1).forEach(tables::executeSql);
        TableDescriptor.Builder sink = arguments[0].equals("-")
            ? TableDescriptor.forConnector("blackhole")
            : TableDescriptor.forConnector("filesystem").option("path", arguments[0]).format("csv");
        tables.sqlQuery(arguments[arguments.length - 1]).executeInsert(sink.build());
    }
}
