/* network.c: each NoC is a one-way torus. NoC 0 runs right and then down, and NoC 1 up and then
 * left. A packet queues for each link in turn, and its head moves on before its tail has arrived.
 * DRAM lies in two columns, so reads crowd those columns' links on NoC 1, and writes on NoC 0. */
#include "runtime/tensix/network.h"

#include "runtime/tensix/costs.h"

/* clang-format off */
#define WORMHOLE_BANKS {{0, 11}, {0, 1}, {0, 5}, {0, 7}, {5, 1}, {5, 11}, \
                        {5, 2},  {5, 9}, {5, 8}, {5, 3}, {5, 5}, {5, 7}}
/* clang-format on */

/* Which rows and columns are fused off differs from card to card. Here they are the last. */
const Floorplan sim_wormhole_floorplan = {.size = {10, 12},
                                          .columns = {1, 2, 3, 4, 6, 7, 8, 9},
                                          .rows = {1, 2, 3, 4, 5, 7, 8, 9},
                                          .banks = {WORMHOLE_BANKS, WORMHOLE_BANKS},
                                          .link_bytes_per_cycle = 32,
                                          .packet_bytes = 8192,
                                          .bank_bytes_per_kilocycle = 22250,
                                          .megahertz = 1000};

const Floorplan sim_blackhole_floorplan = {
    .size = {17, 12},
    .columns = {1, 2, 3, 4, 5, 6, 7, 10, 11, 12, 13},
    .rows = {2, 3, 4, 5, 6, 7, 8, 9, 10, 11},
    .banks = {{{0, 11}, {0, 2}, {0, 9}, {0, 5}, {9, 11}, {9, 3}, {9, 8}, {9, 6}},
              {{0, 1}, {0, 10}, {0, 4}, {0, 7}, {9, 1}, {9, 10}, {9, 4}, {9, 7}}},
    .link_bytes_per_cycle = 64,
    .packet_bytes = 16384,
    .bank_bytes_per_kilocycle = 46300,
    .megahertz = 1350};

enum { MAX_TREE_LINKS = 2 * MAX_TORUS_SIDE * MAX_TORUS_SIDE };

static const Floorplan *plan_of(const Packet *packet) {
    return packet->thread->machine->program->chip->floorplan;
}

static Coordinate router_of(const Floorplan *plan, Coordinate core) {
    return (Coordinate){plan->columns[core.x], plan->rows[core.y]};
}

static bool same_place(Coordinate a, Coordinate b) { return a.x == b.x && a.y == b.y; }

static bool is_read(const Packet *packet) { return packet->flight->barrier == TL_READS_LANDED; }

static Resource *link_at(const Packet *packet, Coordinate at, RouterPort port) {
    return &packet->thread->machine->trace->links[packet->thread->noc][at.y][at.x][port];
}

/* Moves `at` one router towards `to`, and returns the link between them. */
static Resource *hop(const Packet *packet, Coordinate *at, Coordinate to) {
    Coordinate size = plan_of(packet)->size;
    bool backwards = packet->thread->noc == 1;
    bool along_x = backwards ? at->y == to.y : at->x != to.x;
    Resource *link = link_at(packet, *at, along_x ? PORT_X : PORT_Y);
    if (along_x)
        at->x = (at->x + (backwards ? size.x - 1 : 1)) % size.x;
    else
        at->y = (at->y + (backwards ? size.y - 1 : 1)) % size.y;
    return link;
}

/* For a packet too small to queue. */
static int64_t latency(const Packet *packet, Coordinate from, Coordinate to) {
    int64_t cycles = PORT_CYCLES + PORT_CYCLES;
    for (; !same_place(from, to); cycles += HOP_CYCLES) hop(packet, &from, to);
    return cycles;
}

static void occupy(Packet *packet, Resource *resource, int64_t cycles, int64_t delay) {
    int64_t start = later(packet->head, resource->free_at);
    resource->free_at = start + cycles;
    resource->busy += cycles;
    packet->head = start + delay;
    packet->tail = later(packet->tail, resource->free_at) + delay;
}

/* A cycle for the header, and one for each flit. */
static int64_t flits(const Packet *packet) {
    uint32_t width = plan_of(packet)->link_bytes_per_cycle;
    return 1 + (packet->bytes + width - 1) / width;
}

/* Streams that meet block each other in the routers' small buffers, which wastes link time. */
static void cross_link(Packet *packet, Resource *link) {
    int64_t cycles = flits(packet);
    if (link->free_at > packet->head && link->last_user != packet->thread)
        cycles = cycles * (is_read(packet) ? CROWDED_READ_PERCENT : CROWDED_WRITE_PERCENT) / 100;
    link->last_user = packet->thread;
    occupy(packet, link, cycles, HOP_CYCLES);
}

static void cross_end(Packet *packet, RouterPort port) {
    const FarEnd *far = &packet->flight->far;
    if (far->tensor && is_read(packet) == (port == PORT_IN)) {
        int64_t cycles = (int64_t)packet->bytes * 1000 / plan_of(packet)->bank_bytes_per_kilocycle;
        occupy(packet, &packet->thread->machine->trace->banks[far->bank],
               later(cycles, BANK_REQUEST_CYCLES), BANK_LATENCY);
    } else {
        occupy(packet, link_at(packet, packet->at, port), flits(packet), PORT_CYCLES);
    }
}

/* The links to a rectangle's first corner, along its first side, and from each router of that side
 * across to the opposite one. */
static size_t multicast_tree(const Packet *packet, Coordinate first, Resource **links) {
    size_t count = 0;
    Coordinate last = packet->to;
    Coordinate at = packet->from;
    links[count++] = link_at(packet, at, PORT_IN);
    while (!same_place(at, first)) links[count++] = hop(packet, &at, first);
    for (;;) {
        Coordinate across = at;
        Coordinate end =
            packet->thread->noc == 1 ? (Coordinate){last.x, at.y} : (Coordinate){at.x, last.y};
        links[count++] = link_at(packet, across, PORT_OUT);
        while (!same_place(across, end)) {
            links[count++] = hop(packet, &across, end);
            links[count++] = link_at(packet, across, PORT_OUT);
        }
        if (same_place(end, last)) return count;
        links[count++] = hop(packet, &at, last);
    }
}

/* A multicast reserves all of its links before it starts. */
static int64_t send_multicast(Packet *packet) {
    const FarEnd *far = &packet->flight->far;
    bool backwards = packet->thread->noc == 1;
    Coordinate first = router_of(plan_of(packet), backwards ? far->high : far->low);
    packet->to = router_of(plan_of(packet), backwards ? far->low : far->high);
    Resource *links[MAX_TREE_LINKS];
    size_t count = multicast_tree(packet, first, links);
    for (size_t i = 0; i < count; i++) packet->head = later(packet->head, links[i]->free_at);

    int64_t reach = latency(packet, packet->from, first) + latency(packet, first, packet->to);
    int64_t cycles = reach + flits(packet);
    for (size_t i = 0; i < count; i++) occupy(packet, links[i], cycles, 0);
    int64_t sent = packet->tail;
    packet->head = packet->tail = sent + reach;
    packet->leg = LEG_ARRIVED;
    return sent;
}

int64_t sim_send_packet(Packet *packet, int64_t now) {
    const Floorplan *plan = plan_of(packet);
    const FarEnd *far = &packet->flight->far;
    Coordinate near = router_of(plan, packet->thread->core->at);
    Coordinate other =
        far->tensor ? plan->banks[packet->thread->noc][far->bank] : router_of(plan, far->low);
    packet->at = packet->from = is_read(packet) ? other : near;
    packet->to = is_read(packet) ? near : other;
    packet->head = packet->tail = now;
    packet->leg = LEG_SOURCE;
    if (far->multicast) return send_multicast(packet);
    if (is_read(packet))
        packet->head += latency(packet, near, other);
    else
        sim_advance_packet(packet);
    return packet->tail;
}

void sim_advance_packet(Packet *packet) {
    if (packet->leg == LEG_SINK) {
        cross_end(packet, PORT_OUT);
        packet->head = packet->tail;
        packet->leg = LEG_ARRIVED;
        return;
    }
    if (packet->leg == LEG_SOURCE)
        cross_end(packet, PORT_IN);
    else
        cross_link(packet, hop(packet, &packet->at, packet->to));
    packet->leg = same_place(packet->at, packet->to) ? LEG_SINK : LEG_LINKS;
}

int64_t sim_reply_cycles(const Packet *packet) {
    return is_read(packet) ? 0 : latency(packet, packet->to, packet->from);
}
