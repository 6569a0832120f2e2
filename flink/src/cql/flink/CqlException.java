package cql.flink;

import org.apache.flink.runtime.throwable.ThrowableAnnotation;
import org.apache.flink.runtime.throwable.ThrowableType;

/** What would end the cql program. It would happen again, so Flink does not restart the job. */
@ThrowableAnnotation(ThrowableType.NonRecoverableError)
public final class CqlException extends RuntimeException {
    static final int FAILED = 1;
    static final int BAD_USAGE = 2;
    private static final long serialVersionUID = 1L;

    private final int exitStatus;

    CqlException(int exitStatus, String message) {
        super(message);
        this.exitStatus = exitStatus;
    }

    /** Returns 2 for a wrong option or argument, and else 1. */
    public int exitStatus() {
        return exitStatus;
    }
}
