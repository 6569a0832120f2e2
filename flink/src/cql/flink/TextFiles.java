package cql.flink;

import java.io.IOException;
import org.apache.flink.api.common.serialization.BulkWriter;
import org.apache.flink.connector.file.sink.FileSink;
import org.apache.flink.core.fs.FSDataOutputStream;
import org.apache.flink.core.fs.Path;
import org.apache.flink.streaming.api.functions.sink.filesystem.OutputFileConfig;
import org.apache.flink.streaming.api.functions.sink.filesystem.bucketassigners.BasePathBucketAssigner;

/** Files that each start with the header. A checkpoint commits one for each worker. */
record TextFiles(byte[] header) implements BulkWriter.Factory<byte[]> {
    static FileSink<byte[]> sink(Path folder, byte[] header, String suffix) {
        return FileSink.forBulkFormat(folder, new TextFiles(header))
            .withBucketAssigner(new BasePathBucketAssigner<>())
            .withOutputFileConfig(OutputFileConfig.builder().withPartSuffix(suffix).build())
            .build();
    }

    @Override
    public BulkWriter<byte[]> create(FSDataOutputStream out) throws IOException {
        out.write(header);
        return new BulkWriter<>() {
            @Override
            public void addElement(byte[] lines) throws IOException {
                out.write(lines);
            }

            @Override
            public void flush() throws IOException {
                out.flush();
            }

            @Override
            public void finish() throws IOException {
                out.flush();
            }
        };
    }
}
