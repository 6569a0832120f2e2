package cql.flink;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.List;

/** What is found out about a query before the job is submitted. A bad one fails here. */
final class Plan {
    /** As cql_split. */
    record Input(String name, boolean isPushed, String time, boolean lacksTime) {}

    record Column(String name, Values.Type type) {}

    final Script script;
    /** What every part restores, so that all plan alike though a file grows or is far away. */
    final byte[] saved;
    /** Null if the query has a split key. */
    final String whyUnsplit;
    final List<Input> inputs = new ArrayList<>();
    /** The first is `_time`, whether or not that is shown. */
    final List<Column> columns = new ArrayList<>();
    final List<String> notices = new ArrayList<>();
    final ByteArrayOutputStream header = new ByteArrayOutputStream();
    boolean showsTime;
    boolean isLive;

    Plan(Script script) {
        this.script = script;
        try (Handle reader = script.open(Handle.Role.READER, null, this::hear)) {
            Values.Reader list = reader.inputs();
            whyUnsplit = list.nextText();
            while (list.hasNext()) {
                inputs.add(
                    new Input(list.nextText(), list.nextFlag(), list.nextText(), list.nextFlag()));
            }
            saved = reader.save();
        }
        if (whyUnsplit != null) {
            notices.add("the query runs as one instance, since " + whyUnsplit);
        }
    }

    /** Returns null if the query does not take that stream from senders. */
    Input pushed(String name) {
        return inputs.stream()
            .filter(input -> input.isPushed() && input.name().equalsIgnoreCase(name))
            .findFirst()
            .orElse(null);
    }

    private void hear(Handle.Event event, int group, byte[] bytes) {
        if (event == Handle.Event.NOTICE) {
            notices.add(new String(bytes, UTF_8));
        } else if (event == Handle.Event.BYTES) {
            header.writeBytes(bytes);
        } else if (event == Handle.Event.SHAPE) {
            Values.Reader list = new Values.Reader(bytes);
            showsTime = list.nextFlag();
            isLive = list.nextFlag();
            while (list.hasNext()) {
                columns.add(new Column(list.nextText(), Values.typeNumbered(list.nextInteger())));
            }
        }
    }
}
