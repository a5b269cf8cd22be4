// Lists built on the device heap by one kernel, then summed and freed by another.
#include "check.h"

struct Node {
    Node *next;
    unsigned value;
};

BOTH Node *build(unsigned seed) {
    Node *head = nullptr;
    for (unsigned i = 0; i <= seed % 3; i++) {
        auto node = static_cast<Node *>(malloc(sizeof(Node) + 40 * i));
        *node = {head, mix(seed + i)};
        head = node;
    }
    return head;
}

BOTH unsigned consume(Node *head) {
    unsigned sum = 0;
    for (Node *next; head; head = next) {
        sum = sum * 3 + head->value;
        next = head->next;
        free(head);
    }
    return sum;
}

__global__ void build_all(void **heads) {
    heads[global_id()] = build(global_id());
}

__global__ void consume_all(unsigned *sums, void **heads) {
    sums[global_id()] = consume(static_cast<Node *>(heads[global_id()]));
}

int main() {
    Buffer<void *> heads(140);
    Buffer<unsigned> sums(140);
    build_all<<<2, 70>>>(heads.data);
    consume_all<<<2, 70>>>(sums.data, heads.data);
    expect("sums", sums.read(), tabulate(140, [](unsigned i) { return consume(build(i)); }));
    return finish();
}
