package cql.flink;

import org.apache.flink.runtime.throwable.ThrowableAnnotation;
import org.apache.flink.runtime.throwable.ThrowableType;

/** What would end the cql program. It would happen again, so Flink does not restart the job. */
@ThrowableAnnotation(ThrowableType.NonRecoverableError)
public final class CqlException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final int exitStatus;

    CqlException(int exitStatus, String message) {
        super(message);
        this.exitStatus = exitStatus;
    }

    static CqlException failure(String message) {
        return new CqlException(1, message);
    }

    static CqlException misuse(String message) {
        return new CqlException(2, message);
    }

    /** Returns 2 for a wrong option or argument, and else 1. */
    public int exitStatus() {
        return exitStatus;
    }
}
