package cql.flink;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.IOException;
import java.io.PrintStream;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import org.apache.flink.api.common.JobExecutionResult;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.DeploymentOptions;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.configuration.StateRecoveryOptions;
import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.Path;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.util.ExceptionUtils;

/** The cql program as a Flink job. */
public final class Job {
    private static final String USAGE = """
        Usage: flink run -p N cql-flink.jar --output FOLDER [OPTIONS] QUERY [INPUT...]
               flink run -p N cql-flink.jar --output FOLDER [OPTIONS] -f FILE [INPUT...]

        Writes the rows that cql prints to files in FOLDER. `cql --help` lists the options.""";
    private static final Map<String, String> SUFFIXES =
        Map.of("csv", ".csv", "excel", ".csv", "tsv", ".tsv", "jsonl", ".jsonl", "raw", ".txt");
    private static final Pattern EXPLAIN = Pattern.compile("(?im)(^|;)\\s*explain\\s");
    private static final Pattern HAS_PLACE = Pattern.compile("^\\S*\\d:\\s");
    private static final String FLINK_COMMAND = "org.apache.flink.client.cli.CliFrontend";
    private static final int MET_BAD_ROWS = 3;
    private static final PrintStream ERRORS = new PrintStream(System.err, true, UTF_8);

    private final StreamExecutionEnvironment env =
        StreamExecutionEnvironment.getExecutionEnvironment();

    private Job() {}

    /** Only under `flink run` is the process this job's own, and so its to end. */
    public static void main(String[] words) throws Exception {
        boolean ownsProcess = System.getProperty("sun.java.command", "").startsWith(FLINK_COMMAND);
        int status;
        try {
            status = new Job().run(new Arguments(words));
        } catch (Exception failure) {
            CqlException cause = ExceptionUtils
                .findSerializedThrowable(failure, CqlException.class, Job.class.getClassLoader())
                .filter(found -> ownsProcess)
                .orElseThrow(() -> failure);
            say((HAS_PLACE.matcher(cause.getMessage()).find() ? "" : "cql: ") + cause.getMessage());
            status = cause.exitStatus();
        }
        if (status != 0 && ownsProcess) {
            System.exit(status);
        }
    }

    private int run(Arguments arguments) throws Exception {
        if (arguments.get("help") != null || arguments.get("version") != null) {
            System.out.println(arguments.get("help") != null ? USAGE : "cql " + arguments.version);
            return 0;
        }
        CqlQuery query = arguments.query();
        Plan plan;
        try {
            plan = query.plan();
        } catch (CqlException refusal) {
            // What only explains cannot be divided, and needs no cluster.
            boolean explains = EXPLAIN.matcher(query.script().text()).find();
            if (!explains && arguments.get("explain") == null) {
                throw refusal;
            }
            query.script().open(Handle.Role.NONE, null, Job::print).close();
            return 0;
        }
        String suffix = suffixOf(Objects.toString(arguments.get("format"), "csv"));
        return submit(query, plan, outputFolder(arguments.get("output")), suffix);
    }

    private int submit(CqlQuery query, Plan plan, Path folder, String suffix) throws Exception {
        plan.notices.forEach(Job::say);
        requireUnused(folder);
        checkpointByDefault(folder);
        env.setRuntimeMode(RuntimeExecutionMode.STREAMING);
        env.getConfig().enableObjectReuse();
        TextWorker worker = new TextWorker(plan, query.accumulator());
        DataStream<byte[]> lines = query.addTo(env, plan, worker, TypeInformation.of(byte[].class));
        lines.sinkTo(TextFiles.sink(folder, plan.header.toByteArray(), suffix))
            .name("files")
            .uid("cql files")
            .setParallelism(lines.getParallelism());
        JobExecutionResult result = env.execute("cql");
        boolean hasWaited = env.getConfiguration().get(DeploymentOptions.ATTACHED);
        return hasWaited ? report(result.getAccumulatorResult(query.accumulator()), plan) : 0;
    }

    private static int report(List<String> notices, Plan plan) {
        List<String> all = notices == null ? List.of() : notices;
        all.stream()
            .filter(notice -> !notice.equals(Notices.MET_BAD_ROWS))
            .filter(notice -> !plan.notices.contains(notice))
            .forEach(Job::say);
        return all.contains(Notices.MET_BAD_ROWS) ? MET_BAD_ROWS : 0;
    }

    private static void say(String notice) {
        ERRORS.println(Notices.printable(notice));
    }

    private static void print(Handle.Event event, int group, byte[] bytes) {
        if (event == Handle.Event.BYTES) {
            System.out.writeBytes(bytes);
            System.out.flush();
        } else if (event == Handle.Event.NOTICE) {
            say(new String(bytes, UTF_8));
        }
    }

    private static Path outputFolder(String given) {
        if (given == null || given.isEmpty()) {
            throw CqlException.misuse("--output FOLDER must say where the rows go\n" + USAGE);
        }
        boolean hasScheme = given.matches("[A-Za-z][A-Za-z0-9+.-]*:/.*");
        return hasScheme ? new Path(given) : Path.fromLocalFile(new File(given).getAbsoluteFile());
    }

    private static String suffixOf(String format) {
        String suffix = SUFFIXES.get(format.toLowerCase(Locale.ROOT));
        if (suffix == null) {
            throw CqlException.misuse(
                "--format must be csv, tsv, jsonl, excel or raw, not \"" + format + "\"");
        }
        return suffix;
    }

    /** Two runs' files could not be told apart. */
    private void requireUnused(Path folder) throws IOException {
        FileSystem files = folder.getFileSystem();
        if (!files.exists(folder)
            || env.getConfiguration().get(StateRecoveryOptions.SAVEPOINT_PATH) != null) {
            return;
        }
        if (!files.getFileStatus(folder).isDir()) {
            throw CqlException.failure(folder + " is not a folder");
        }
        for (FileStatus file : files.listStatus(folder)) {
            if (file.getPath().getName().startsWith("part-")) {
                throw CqlException.failure(
                    folder + " has the rows of an earlier run\n"
                        + "Empty it, choose another, or go on from a savepoint with flink run -s.");
            }
        }
    }

    /** With no checkpoints, a job would not outlive a worker, and would commit only at its end. */
    private void checkpointByDefault(Path folder) {
        ReadableConfig given = env.getConfiguration();
        Configuration defaults = new Configuration();
        if (given.getOptional(CheckpointingOptions.CHECKPOINTING_INTERVAL).isEmpty()) {
            defaults.set(CheckpointingOptions.CHECKPOINTING_INTERVAL, Duration.ofSeconds(10));
        }
        if (given.getOptional(CheckpointingOptions.CHECKPOINTS_DIRECTORY).isEmpty()) {
            defaults.set(CheckpointingOptions.CHECKPOINTS_DIRECTORY,
                new Path(folder, ".checkpoints").toString());
        }
        env.configure(defaults);
    }
}
