/* wire.cc: a struct is its numbers, then its buffers, its children and its dictionary. Both ends
 * are of one build, so numbers are as they lie in memory. */
#include "modules/parquet/wire.h"

namespace {

constexpr size_t ALIGNMENT = 8;
constexpr int64_t ABSENT = -1;

size_t padded(size_t size) {
    return (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

/* With nowhere to write, it only measures. */
struct Packer {
    char *to;
    size_t size = 0;

    void number(int64_t x) {
        if (to)
            std::memcpy(to + size, &x, sizeof x);
        size += sizeof x;
    }
    void bytes(const void *from, size_t length) {
        number(from ? static_cast<int64_t>(length) : ABSENT);
        if (to && from)
            std::memcpy(to + size, from, length);
        size += from ? padded(length) : 0;
    }
    void text(const char *from) {
        bytes(from, from ? std::strlen(from) + 1 : 0);
    }
};

struct Unpacker {
    const Message &message;
    size_t done = 0;

    const char *take(size_t length) {
        if (length > message.size - done || padded(length) > message.size - done)
            throw Error(EPROTO);
        return message.bytes.get() + std::exchange(done, done + padded(length));
    }
    int64_t number() {
        int64_t x;
        std::memcpy(&x, take(sizeof x), sizeof x);
        return x;
    }
    const char *bytes() {
        int64_t length = number();
        return length == ABSENT ? nullptr : take(static_cast<size_t>(length));
    }
};

void send_packed(Channel &channel, Kind kind, const std::function<void(Packer &)> &pack) {
    Packer measure{nullptr};
    pack(measure);
    channel.send(kind, 0, measure.size, [&](char *to) {
        Packer packer{to};
        pack(packer);
    });
}

/* The `private_data` of a schema or an array. Each has its own, since a child may be moved out. */
template <typename T> struct Node {
    std::shared_ptr<const char> bytes;
    size_t size;
    std::vector<const void *> buffers;
    std::vector<T> below; /* The children, then any dictionary. */
    std::vector<T *> children;

    explicit Node(const Message &message) : bytes(message.bytes), size(message.size) {}
    ~Node() {
        for (T &each : below)
            ARROW_RELEASE(&each);
    }
    static void release(T *self) {
        delete static_cast<Node *>(self->private_data);
        self->release = nullptr;
    }
};

void pack_own(Packer &to, const ArrowSchema &schema, const BufferSizes &) {
    to.text(schema.format);
    to.text(schema.name);
    to.number(schema.flags);
}

void unpack_own(Unpacker &from, ArrowSchema &schema, Node<ArrowSchema> &) {
    schema.format = from.bytes();
    schema.name = from.bytes();
    schema.flags = from.number();
}

void pack_own(Packer &to, const ArrowArray &array, const BufferSizes &sizes) {
    for (int64_t x : {array.length, array.null_count, array.offset, array.n_buffers})
        to.number(x);
    for (int64_t i = 0; i < array.n_buffers; i++)
        to.bytes(array.buffers[i], array.buffers[i] ? sizes.at(array.buffers[i]) : 0);
}

void unpack_own(Unpacker &from, ArrowArray &array, Node<ArrowArray> &node) {
    for (int64_t *x : {&array.length, &array.null_count, &array.offset, &array.n_buffers})
        *x = from.number();
    for (int64_t i = 0; i < array.n_buffers; i++)
        node.buffers.push_back(from.bytes());
    node.buffers.push_back(nullptr); /* Even a list of none has an address. */
    array.buffers = node.buffers.data();
}

template <typename T> void pack(Packer &to, const T &self, const BufferSizes &sizes) {
    pack_own(to, self, sizes);
    to.number(self.n_children);
    to.number(self.dictionary != nullptr);
    for (int64_t i = 0; i < self.n_children; i++)
        pack(to, *self.children[i], sizes);
    if (self.dictionary)
        pack(to, *self.dictionary, sizes);
}

template <typename T> T unpack(Unpacker &from) {
    T self{};
    auto node = std::make_unique<Node<T>>(from.message);
    unpack_own(from, self, *node);
    self.n_children = from.number();
    bool has_dictionary = from.number();
    node->below.resize(static_cast<size_t>(self.n_children) + has_dictionary);
    for (T &each : node->below) {
        each = unpack<T>(from);
        node->children.push_back(&each);
    }
    self.children = node->children.data();
    self.dictionary = has_dictionary ? &node->below.back() : nullptr;
    self.release = Node<T>::release;
    self.private_data = node.release();
    return self;
}

} // namespace

void send_request(Channel &channel, const arrow_request &request) {
    send_packed(channel, Kind::request, [&](Packer &to) {
        to.bytes(&request, sizeof request);
        for (int32_t i = 0; i < request.column_count; i++)
            to.number(request.columns[i]);
    });
}

Request request_of(const Message &message) {
    Unpacker from{message};
    Request request{*reinterpret_cast<const arrow_request *>(from.bytes()), {}};
    for (int32_t i = 0; i < request.column_count; i++)
        request.chosen.push_back(static_cast<int32_t>(from.number()));
    return request;
}

void send_schema(Channel &channel, const ArrowSchema &schema) {
    send_packed(channel, Kind::schema, [&](Packer &to) { pack(to, schema, {}); });
}

void schema_of(const Message &message, ArrowSchema *out) {
    Unpacker from{message};
    *out = unpack<ArrowSchema>(from);
}

void send_table(Channel &channel, const ArrowArray &table, const BufferSizes &sizes) {
    send_packed(channel, Kind::table, [&](Packer &to) { pack(to, table, sizes); });
}

void table_of(const Message &message, ArrowArray *out) {
    Unpacker from{message};
    *out = unpack<ArrowArray>(from);
}

size_t table_size(const ArrowArray &table) {
    return static_cast<const Node<ArrowArray> *>(table.private_data)->size;
}
