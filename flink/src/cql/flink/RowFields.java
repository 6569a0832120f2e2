package cql.flink;

import java.io.Serializable;
import java.math.BigDecimal;
import java.sql.Timestamp;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.java.typeutils.RowTypeInfo;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.DataTypeQueryable;
import org.apache.flink.types.Row;

/** The fields of a stream's rows, as the columns of a cql stream. */
record RowFields(List<String> names, List<Values.Type> types) implements Serializable {
    private static final Map<Class<?>, Values.Type> TYPES = Map.ofEntries(
        Map.entry(Boolean.class, Values.Type.BOOLEAN), Map.entry(Byte.class, Values.Type.INTEGER),
        Map.entry(Short.class, Values.Type.INTEGER), Map.entry(Integer.class, Values.Type.INTEGER),
        Map.entry(Long.class, Values.Type.INTEGER), Map.entry(Float.class, Values.Type.REAL),
        Map.entry(Double.class, Values.Type.REAL), Map.entry(BigDecimal.class, Values.Type.REAL),
        Map.entry(String.class, Values.Type.TEXT), Map.entry(Instant.class, Values.Type.TIMESTAMP),
        Map.entry(Timestamp.class, Values.Type.TIMESTAMP),
        Map.entry(OffsetDateTime.class, Values.Type.TIMESTAMP),
        Map.entry(LocalDateTime.class, Values.Type.TIMESTAMP),
        Map.entry(LocalDate.class, Values.Type.TIMESTAMP));

    static RowFields of(String stream, TypeInformation<Row> type) {
        RowFields fields = new RowFields(new ArrayList<>(), new ArrayList<>());
        if (type instanceof RowTypeInfo row) {
            for (int i = 0; i < row.getArity(); i++) {
                fields.add(stream, row.getFieldNames()[i], row.getTypeAt(i).getTypeClass());
            }
        } else if (type instanceof DataTypeQueryable fromTable) {
            List<String> names = DataType.getFieldNames(fromTable.getDataType());
            List<DataType> types = DataType.getFieldDataTypes(fromTable.getDataType());
            for (int i = 0; i < names.size(); i++) {
                fields.add(stream, names.get(i), types.get(i).getConversionClass());
            }
        } else {
            throw CqlException.misuse(
                "the fields of \"" + stream + "\" are not known\n"
                    + "Give the stream a type, with returns(Types.ROW_NAMED(...)).");
        }
        return fields;
    }

    /** With `hasStamp`, the last column is `_time`. */
    String declare(String stream, boolean hasStamp) {
        StringJoiner columns = new StringJoiner(", ", " (", ");");
        for (int i = 0; i < names.size(); i++) {
            columns.add(quote(names.get(i)) + " " + types.get(i).name().toLowerCase(Locale.ROOT));
        }
        if (hasStamp) {
            columns.add("_time timestamp");
        }
        return "create stream " + quote(stream) + columns;
    }

    Values.Type typeOf(String column) {
        int index = names.indexOf(column);
        return index < 0 ? Values.Type.TIMESTAMP : types.get(index);
    }

    void write(Row row, Values.Writer out) {
        boolean isByName = row.getFieldNames(false) != null;
        for (int i = 0; i < names.size(); i++) {
            Object value = isByName ? row.getField(names.get(i)) : row.getField(i);
            Values.Type type = value == null ? Values.Type.NULL : types.get(i);
            switch (type) {
                case NULL -> out.putNull();
                case BOOLEAN -> out.putWhole(type, (Boolean) value ? 1 : 0);
                case INTEGER -> out.putWhole(type, ((Number) value).longValue());
                case REAL -> out.putReal(((Number) value).doubleValue());
                case TIMESTAMP -> out.putWhole(type, microsOf(instantOf(value)));
                case TEXT -> out.putText((String) value);
            }
        }
    }

    private void add(String stream, String name, Class<?> type) {
        if (!TYPES.containsKey(type)) {
            throw CqlException.misuse(
                "field \"" + name + "\" of \"" + stream + "\" is a " + type.getTypeName()
                    + ", for which cql has no type\nConvert it or leave it out, in a map.");
        }
        names.add(name);
        types.add(TYPES.get(type));
    }

    private static String quote(String name) {
        return '"' + name.replace("\"", "\"\"") + '"';
    }

    /** A time with no zone is in UTC, as it is for Flink's watermarks. */
    private static Instant instantOf(Object time) {
        if (time instanceof LocalDateTime local) {
            return local.toInstant(ZoneOffset.UTC);
        }
        if (time instanceof LocalDate date) {
            return date.atStartOfDay().toInstant(ZoneOffset.UTC);
        }
        if (time instanceof Timestamp stamp) {
            return stamp.toInstant();
        }
        return time instanceof OffsetDateTime offset ? offset.toInstant() : (Instant) time;
    }

    private static long microsOf(Instant time) {
        return Math.addExact(
            Math.multiplyExact(time.getEpochSecond(), 1_000_000L), time.getNano() / 1000);
    }
}
