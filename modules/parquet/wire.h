/* wire.h: requests, and Arrow's C structs, as the bytes of messages. */
#pragma once

#include <unordered_map>

#include "io/arrow/module.h"
#include "modules/parquet/channel.h"

/* An arrow_request that owns its columns. Its pointer and descriptors mean nothing. */
struct Request : arrow_request {
    std::vector<int32_t> chosen;
};

void send_request(Channel &channel, const arrow_request &request);
Request request_of(const Message &message);

/* Metadata is left out. */
void send_schema(Channel &channel, const ArrowSchema &schema);
void schema_of(const Message &message, ArrowSchema *out);

/* The C structs do not say how long a buffer is, so the sender does, by its address. */
using BufferSizes = std::unordered_map<const void *, size_t>;

void send_table(Channel &channel, const ArrowArray &table, const BufferSizes &sizes);
/* Its buffers are the message's bytes, which it keeps. */
void table_of(const Message &message, ArrowArray *out);
/* The size of that message. */
size_t table_size(const ArrowArray &table);
