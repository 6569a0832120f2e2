package cql.flink;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;

/** Loads libcql from the jar. Each job's class loader needs a copy with a name of its own. */
final class NativeLibrary {
    private static final String NAME = "libcql-flink.so";
    private static boolean isLoaded;

    private NativeLibrary() {}

    static synchronized void load() {
        if (isLoaded) {
            return;
        }
        try (InputStream packed = NativeLibrary.class.getResourceAsStream(NAME)) {
            if (packed == null) {
                throw new IOException("the jar does not have it");
            }
            loadCopy(packed);
            isLoaded = true;
        } catch (IOException | UnsatisfiedLinkError cause) {
            throw CqlException.failure(
                "cannot load " + NAME + ": " + cause.getMessage()
                    + "\nEach machine needs the libraries that cql does: see docs/flink.md.");
        }
    }

    /** The library looks for modules in its own folder, so that stays, and stays private. */
    private static void loadCopy(InputStream packed) throws IOException {
        Path folder = Files.createTempDirectory("cql-");
        folder.toFile().deleteOnExit();
        Path copy = folder.resolve(NAME);
        try {
            Files.copy(packed, copy);
            System.load(copy.toAbsolutePath().toString());
        } finally {
            Files.deleteIfExists(copy);
        }
    }
}
