package cql.flink;

import static cql.flink.CqlException.failure;
import static cql.flink.CqlException.misuse;

import java.io.File;
import java.io.IOException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The job's command line, which is cql's own and --output. */
final class Arguments {
    /** A query may start with a comment, which has a space or a line end before any `=`. */
    private static final Pattern OPTION = Pattern.compile("(?s)(--?[^=\\s]+)(?:=(.*))?");
    private static final Pattern TOPIC = Pattern.compile("kafka://\\S*");
    private static final Pattern NAMED_INPUT = Pattern.compile("([^=/\\s('\"]+)=(.*)");
    private static final List<String> JOB_OPTIONS = List.of("output", "file", "help", "version");
    private static final List<String> PATH_OPTIONS = List.of("rejects", "kafka-config");
    private static final List<String> FOR_ONE_MACHINE =
        List.of("state", "keep-open", "allow-edits");

    final String version;
    /** How each option's value is written; null for a switch. */
    private final Map<String, String> known = new HashMap<>(Map.of("output", "FOLDER"));
    private final List<Script.Pair> options = new ArrayList<>();
    private final Deque<String> operands = new ArrayDeque<>();

    Arguments(String... words) {
        // Java reads them by the locale, and puts this mark for any byte that it cannot read.
        if (String.join("", words).indexOf('\uFFFD') >= 0) {
            throw misuse("an argument is not text in this locale\n"
                + "Set LC_ALL to one such as C.UTF-8, or put the query in a file for -f.");
        }
        Values.Reader list = Handle.options();
        version = list.nextText();
        while (list.hasNext()) {
            known.put(list.nextText(), list.nextText());
        }
        for (Deque<String> rest = new ArrayDeque<>(List.of(words)); !rest.isEmpty();) {
            Matcher option = OPTION.matcher(rest.peek());
            String word = rest.pop();
            if (word.equals("--")) {
                operands.addAll(rest);
                rest.clear();
            } else if (option.matches()) {
                takeOption(option.group(1), option.group(2), rest);
            } else {
                operands.add(word);
            }
        }
    }

    /** Returns the option's last value, or null. That of a switch is "on" unless it was given. */
    String get(String name) {
        return Script.Pair.lastValue(options, name);
    }

    CqlQuery query() {
        String file = get("file");
        List<String> inputs = new ArrayList<>(operands);
        String text = file == null ? takeQuery(inputs) : read(file);
        CqlQuery query = new CqlQuery(text, file).uid("cql");
        query.option("format", "csv").option("threads", "all");
        options.stream()
            .filter(option -> !JOB_OPTIONS.contains(option.name()))
            .forEach(option -> query.option(option.name(), option.value()));
        inputs.forEach(input -> bind(input, query));
        return query;
    }

    private void takeOption(String spelt, String value, Deque<String> rest) {
        String name = Map.of("-f", "file", "-h", "help").getOrDefault(spelt, spelt.substring(2));
        if (!known.containsKey(name)) {
            throw misuse("unknown option " + spelt + "\ncql --help lists the options.");
        }
        if (FOR_ONE_MACHINE.contains(name)) {
            throw misuse(spelt + " is not for Flink, whose checkpoints and savepoints keep state");
        }
        if (value == null && known.get(name) != null && rest.isEmpty()) {
            throw misuse(spelt + " needs a value: " + known.get(name));
        }
        String given = value != null ? value : known.get(name) == null ? "on" : rest.pop();
        boolean isPath = PATH_OPTIONS.contains(name) && !given.isEmpty();
        options.add(new Script.Pair(name, isPath ? new File(given).getAbsolutePath() : given));
    }

    private static String takeQuery(List<String> words) {
        for (int i = 0; i < words.size(); i++) {
            if (!isThere(words.get(i)) && !NAMED_INPUT.matcher(words.get(i)).matches()) {
                return words.remove(i);
            }
        }
        throw misuse("there is no query\nGive it as an argument, or in a file with -f.");
    }

    private static boolean isThere(String input) {
        return new File(input).exists() || TOPIC.matcher(input).matches();
    }

    private static String read(String file) {
        try {
            return Files.readString(Path.of(file));
        } catch (IOException cause) {
            boolean isText = !(cause instanceof CharacterCodingException);
            throw failure("cannot read \"" + file + "\": " + (isText ? cause : "it is not UTF-8"));
        }
    }

    private void bind(String input, CqlQuery query) {
        Matcher named = NAMED_INPUT.matcher(input);
        boolean hasName = !isThere(input) && named.matches();
        String path = hasName ? named.group(2) : input;
        if (path.equals("-")) {
            throw misuse("a job on a cluster has no standard input");
        }
        if (!hasName && get("follow") == null && !isThere(path)) {
            throw failure(
                "there is no file \"" + path + "\"\nA pattern needs a name, as in 'logs=*.log'.");
        }
        query.file(hasName ? named.group(1) : null, path);
    }
}
