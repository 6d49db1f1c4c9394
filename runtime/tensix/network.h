/* network.h: when packets cross the links of the two NoCs, and the banks of DRAM. */
#ifndef TL_TENSIX_NETWORK_H
#define TL_TENSIX_NETWORK_H

#include "runtime/tensix/trace.h"

/* Where things are on a chip's torus of routers, and how fast. */
struct Floorplan {
    Coordinate size;
    uint8_t columns[MAX_GRID_SIDE], rows[MAX_GRID_SIDE]; /* of the logical cores */
    Coordinate banks[NOCS][MAX_BANKS];
    uint32_t link_bytes_per_cycle;
    uint32_t packet_bytes;
    uint32_t bank_bytes_per_kilocycle;
    uint32_t megahertz;
};

typedef enum { LEG_SOURCE, LEG_LINKS, LEG_SINK, LEG_ARRIVED } Leg;

typedef struct Packet {
    const Thread *thread;
    Flight *flight;
    uint32_t bytes;
    Leg leg;
    Coordinate at, from, to; /* routers */
    int64_t head;            /* when its first byte is ready for the next leg or link, */
    int64_t tail;            /* and its last */
    struct Packet *next_spare;
} Packet;

/* Each takes the packet as far as its next queue, so calls must come in the order of `head`.
 * The first returns when a write has left its source. */
int64_t sim_send_packet(Packet *packet, int64_t now);
void sim_advance_packet(Packet *packet);

/* How long after its arrival the sender of a write hears of it. */
int64_t sim_reply_cycles(const Packet *packet);

#endif
