/* handle.c: the native methods of Handle.java, which are the calls of cql.h.
 *
 * Text crosses as UTF-8 in byte arrays, and lists as values.h has them. A call that fails throws;
 * and once a callback has thrown, the library is told to stop, and Java is called no more. */
#include <jni.h>
#include <stdlib.h>
#include <string.h>

#include "flink/native/values.h"

#define NATIVE(type, name) JNIEXPORT type JNICALL Java_cql_flink_Handle_##name

/* The first argument of Handle.hear. */
enum { HEAR_SHAPE, HEAR_ROWS, HEAR_BYTES, HEAR_PARCEL, HEAR_NOTICE };
enum { GATHERED_BYTES = 256 << 10 };

typedef struct {
    cql *db;
    jmethodID hear, fail;
    value_bytes rows; /* Results that Java has not had yet. */
    /* Of the call in progress. */
    JNIEnv *env;
    jobject self;
} binding;

static binding *enter(JNIEnv *env, jobject self, jlong address) {
    binding *b = (binding *)(intptr_t)address; /* NOLINT(performance-no-int-to-ptr) */
    b->env = env;
    b->self = self;
    return b;
}

static bool has_thrown(JNIEnv *env) {
    return (*env)->ExceptionCheck(env);
}

static void *throw_no_memory(JNIEnv *env) {
    jclass error = has_thrown(env) ? NULL : (*env)->FindClass(env, "java/lang/OutOfMemoryError");
    if (error)
        (*env)->ThrowNew(env, error, "cql: out of native memory");
    return NULL;
}

/* ---- Bytes ---- */

/* These give NULL if they throw, or if something has been thrown. */
static jbyteArray to_java(JNIEnv *env, const void *bytes, size_t size) {
    if (has_thrown(env) || size > INT32_MAX)
        return throw_no_memory(env);
    jbyteArray array = (*env)->NewByteArray(env, (jsize)size);
    if (array)
        (*env)->SetByteArrayRegion(env, array, 0, (jsize)size, bytes);
    return array;
}

static jbyteArray list_to_java(JNIEnv *env, value_bytes *list) {
    jbyteArray array = list->failed ? throw_no_memory(env) : to_java(env, list->bytes, list->size);
    free(list->bytes);
    return array;
}

typedef struct {
    char *bytes; /* With a NUL after them; NULL for null. The caller frees them. */
    size_t size;
} copied;

static copied from_java(JNIEnv *env, jbyteArray array) {
    if (!array || has_thrown(env))
        return (copied){0};
    jsize size = (*env)->GetArrayLength(env, array);
    char *bytes = malloc((size_t)size + 1);
    if (!bytes)
        return (copied){throw_no_memory(env), 0};
    (*env)->GetByteArrayRegion(env, array, 0, size, (jbyte *)bytes);
    bytes[size] = '\0';
    return (copied){bytes, (size_t)size};
}

/* ---- Events ---- */

static void tell(const binding *b, int what, int group, jbyteArray array) {
    if (!array)
        return;
    (*b->env)->CallVoidMethod(b->env, b->self, b->hear, what, group, array);
    (*b->env)->DeleteLocalRef(b->env, array);
}

static void tell_rows(binding *b) {
    if (b->rows.failed)
        throw_no_memory(b->env);
    else if (b->rows.size)
        tell(b, HEAR_ROWS, 0, to_java(b->env, b->rows.bytes, b->rows.size));
    b->rows.size = 0;
}

static void tell_shape(const binding *b, const cql_result *result) {
    const cql_shape *shape = cql_result_shape(result);
    value_bytes list = {0};
    values_put_integer(&list, shape->shows_time);
    values_put_integer(&list, shape->live);
    const cql_column *column;
    for (int c = CQL_TIME_COLUMN; (column = cql_result_column(result, c)); c++) {
        values_put_text(&list, column->name);
        values_put_integer(&list, column->type);
    }
    tell(b, HEAR_SHAPE, 0, list_to_java(b->env, &list));
}

/* Its weight, its time in microseconds, `_time`, and its columns. */
static void add_row(binding *b, const cql_result *result) {
    values_put_integer(&b->rows, cql_row_op(result));
    values_put_integer(&b->rows, cql_row_micros(result));
    for (int c = CQL_TIME_COLUMN; c < cql_result_shape(result)->columns; c++)
        values_put(&b->rows, cql_row_value(result, c));
    if (b->rows.size >= GATHERED_BYTES)
        tell_rows(b);
}

static int on_event(void *context, cql_event event, const cql_result *result) {
    binding *b = context;
    size_t size;
    const char *bytes = cql_bytes(result, &size);
    if (event == CQL_ROW)
        add_row(b, result);
    else if (event == CQL_BEGIN)
        tell_shape(b, result);
    else if (event == CQL_BYTES)
        tell(b, HEAR_BYTES, 0, to_java(b->env, bytes, size));
    else if (event == CQL_PARCEL)
        tell(b, HEAR_PARCEL, cql_parcel_group(result), to_java(b->env, bytes, size));
    /* Asking costs as much as a row does. */
    return (event != CQL_ROW || !b->rows.size) && has_thrown(b->env);
}

static void on_notice(void *context, const char *text) {
    const binding *b = context;
    tell(b, HEAR_NOTICE, 0, to_java(b->env, text, strlen(text)));
}

/* Ends a call: gives Java the rows that it caused, and throws if it failed. */
static void leave(binding *b, cql_status outcome) {
    tell_rows(b);
    const char *message = cql_error(b->db);
    jbyteArray words = outcome == CQL_OK ? NULL : to_java(b->env, message, strlen(message));
    if (words)
        (*b->env)->CallVoidMethod(b->env, b->self, b->fail, cql_exit_status(b->db, outcome), words);
}

/* Calls the library, unless copying an argument has thrown. */
#define CALL(b, function, ...)                                                                     \
    leave(b, has_thrown((b)->env) ? CQL_STOPPED : function((b)->db, __VA_ARGS__))

/* ---- Handles and scripts ---- */

NATIVE(jlong, open)(JNIEnv *env, jclass class) {
    jmethodID hear = (*env)->GetMethodID(env, class, "hear", "(II[B)V");
    jmethodID fail = hear ? (*env)->GetMethodID(env, class, "fail", "(I[B)V") : NULL;
    binding *b = fail ? calloc(1, sizeof *b) : NULL;
    cql *db = b ? cql_open() : NULL;
    if (!db) {
        free(b);
        throw_no_memory(env);
        return 0;
    }
    *b = (binding){db, hear, .fail = fail};
    cql_on_notice(db, on_notice, b);
    return (jlong)(intptr_t)b;
}

NATIVE(void, close)(JNIEnv *env, jobject self, jlong address) {
    binding *b = enter(env, self, address);
    cql_close(b->db);
    free(b->rows.bytes);
    free(b);
}

NATIVE(jbyteArray, listOptions)(JNIEnv *env, jclass class) {
    (void)class;
    value_bytes list = {0};
    const cql_option *o;
    values_put_text(&list, cql_version());
    for (int i = 0; (o = cql_option_at(i)); i++) {
        if (o->places & CQL_FOR_PROGRAM) {
            values_put_text(&list, o->name);
            values_put_text(&list, o->value);
        }
    }
    return list_to_java(env, &list);
}

static void call_with_texts(binding *b, cql_status (*call)(cql *, const char *, const char *),
                            jbyteArray first, jbyteArray second) {
    copied one = from_java(b->env, first), other = from_java(b->env, second);
    CALL(b, call, one.bytes, other.bytes);
    free(one.bytes);
    free(other.bytes);
}

NATIVE(void, set)(JNIEnv *env, jobject self, jlong address, jbyteArray name, jbyteArray value) {
    call_with_texts(enter(env, self, address), cql_set, name, value);
}

NATIVE(void, bind)(JNIEnv *env, jobject self, jlong address, jbyteArray name, jbyteArray path) {
    call_with_texts(enter(env, self, address), cql_bind, name, path);
}

NATIVE(jboolean, hasNameAt)(JNIEnv *env, jobject self, jlong address, jint index) {
    return cql_name(enter(env, self, address)->db, index, NULL) != NULL;
}

/* A role of 0 runs the whole script here. */
NATIVE(void, run)
(JNIEnv *env, jobject self, jlong address, jint role, jbyteArray script, jbyteArray name) {
    binding *b = enter(env, self, address);
    copied text = from_java(env, script), file = from_java(env, name);
    if (role)
        CALL(b, cql_divide, (cql_role)role, text.bytes, file.bytes, on_event, b);
    else
        CALL(b, cql_execute, text.bytes, file.bytes, on_event, b);
    free(text.bytes);
    free(file.bytes);
}

NATIVE(jbyteArray, listInputs)(JNIEnv *env, jobject self, jlong address) {
    const cql *db = enter(env, self, address)->db;
    value_bytes list = {0};
    const cql_split *in;
    values_put_text(&list, cql_why_unsplit(db));
    for (int i = 0; (in = cql_split_at(db, i)); i++) {
        values_put_text(&list, in->name);
        values_put_integer(&list, in->is_pushed);
        values_put_text(&list, in->time);
        values_put_integer(&list, in->lacks_time);
    }
    return list_to_java(env, &list);
}

NATIVE(jbyteArray, listCounts)(JNIEnv *env, jobject self, jlong address) {
    const cql *db = enter(env, self, address)->db;
    int number = 0;
    value_bytes list = {0};
    values_put_integer(&list, cql_query(db, 0, &number) != NULL);
    values_put_integer(&list, cql_exit_status(db, CQL_OK));
    values_put_integer(&list, cql_count(db, number)->rejected);
    values_put_integer(&list, cql_count(db, number)->late);
    return list_to_java(env, &list);
}

/* ---- Rows and time ---- */

NATIVE(void, pump)(JNIEnv *env, jobject self, jlong address, jint milliseconds) {
    binding *b = enter(env, self, address);
    CALL(b, cql_pump, -1, milliseconds);
}

NATIVE(void, push)
(JNIEnv *env, jobject self, jlong address, jbyteArray stream, jbyteArray list, jint rows,
 jint columns) {
    binding *b = enter(env, self, address);
    size_t count = (size_t)rows * (size_t)columns;
    copied name = from_java(env, stream), bytes = from_java(env, list);
    cql_value *values = malloc((count + 1) * sizeof *values);
    if (!values || !bytes.bytes || !values_read(bytes.bytes, bytes.size, values, count))
        throw_no_memory(env);
    CALL(b, cql_push, name.bytes, values, (size_t)rows);
    free(values);
    free(bytes.bytes);
    free(name.bytes);
}

NATIVE(void, receive)(JNIEnv *env, jobject self, jlong address, jint sender, jbyteArray parcel) {
    binding *b = enter(env, self, address);
    copied bytes = from_java(env, parcel);
    CALL(b, cql_receive, sender, bytes.bytes, bytes.size);
    free(bytes.bytes);
}

NATIVE(void, advance)(JNIEnv *env, jobject self, jlong address, jbyteArray stream, jlong micros) {
    binding *b = enter(env, self, address);
    copied name = from_java(env, stream);
    CALL(b, cql_advance, name.bytes, (cql_value){CQL_TIMESTAMP, .integer = micros});
    free(name.bytes);
}

NATIVE(jlong, deliver)(JNIEnv *env, jobject self, jlong address) {
    binding *b = enter(env, self, address);
    int64_t reached = INT64_MIN;
    CALL(b, cql_deliver, &reached);
    return reached;
}

NATIVE(void, stop)(JNIEnv *env, jobject self, jlong address) {
    binding *b = enter(env, self, address);
    CALL(b, cql_stop, 0);
}

/* ---- State. A negative group stands for the whole handle. ---- */

NATIVE(jbyteArray, save)(JNIEnv *env, jobject self, jlong address, jint group) {
    binding *b = enter(env, self, address);
    const void *bytes = NULL;
    size_t size = 0;
    if (group < 0)
        CALL(b, cql_save, &bytes, &size);
    else
        CALL(b, cql_save_group, group, &bytes, &size);
    return to_java(env, bytes, size);
}

NATIVE(void, load)(JNIEnv *env, jobject self, jlong address, jint group, jbyteArray saved) {
    binding *b = enter(env, self, address);
    copied state = from_java(env, saved);
    if (group < 0)
        CALL(b, cql_restore, state.bytes, state.size);
    else
        CALL(b, cql_open_group, group, state.bytes, state.size);
    free(state.bytes);
}
